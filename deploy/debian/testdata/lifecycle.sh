#!/bin/bash
# Takes the package from install to purge. scripts/release-check runs this in a
# throwaway chroot. No systemd runs there, so start does what the unit says.
set -euo pipefail
# shellcheck source=deploy/check.sh
. /deploy/check.sh
cd /tmp

card=/deploy/debian/testdata/card.json
credential=/etc/a2a-node/private/credential.pem
settings=/etc/a2a-node/environment
data=/var/lib/a2a-node

as() { setpriv --reuid "$1" --regid "$1" --init-groups --reset-env "${@:2}"; }

unit() { sed -n "s/^$1=//p" /lib/systemd/system/a2a-node.service; }

answers() { a2a-node status &>/dev/null; }

start() {
  (
    umask "$(unit UMask)"
    # shellcheck disable=SC2046 # The unit holds lists of words.
    exec setpriv --reuid "$(unit User)" --regid "$(unit Group)" --init-groups --no-new-privs \
      env --ignore-environment $(unit Environment) $(grep '^[^#]' "$(unit EnvironmentFile)") $(unit ExecStart)
  ) 2>>node.log &
  node=$!
  await 30 "the service answers" answers
}

stop() {
  kill "$node"
  wait "$node" || fail "the service did not stop cleanly: $(cat node.log)"
}

# refused WHY COMMAND...: the command fails, and says why.
refused() {
  local said
  if said=$("${@:2}" 2>&1) || [[ $said != *"$1"* ]]; then
    fail "${*:2} was not refused with \"$1\": $said"
  fi
}

quietly dpkg --install /release/*.deb
useradd --create-home --user-group --groups a2a-node member
useradd --create-home --user-group outsider
quietly as outsider a2a-node demo --once
echo "ok: the demo passes from the package"

[ "$(stat --format %a $data)" = "$(unit StateDirectoryMode)" ] || fail "the package and the unit give $data different modes"
quietly a2a-node init acme
quietly a2a-node issue payments
install -m 644 payments.pem $credential # Even a careless mode gives nothing away.
echo A2A_NODE_REGION=eu >>$settings
start
quietly as member a2a-node publish $card
quietly as outsider a2a-node get payments/fraud-scorer
refused "group a2a-node" as outsider a2a-node publish $card
refused "Permission denied" as outsider cat $data/read-token
refused "Permission denied" as member cat $credential
refused "Permission denied" as member touch $data/api-token $data/new
[ "$(as member find $data -type f -readable | sort | xargs)" = "$data/api-token $data/read-token" ] ||
  fail "the group can read more than the tokens: $(ls -l $data)"
echo "ok: a member of the group publishes, another user only reads, and neither sees the credential"

stop
rm $data/api-token
start
quietly as member a2a-node publish $card
echo "ok: a new token is shared too"

kept() { cat $credential $settings $data/api-token | sha256sum; }
before=$(kept)
dpkg-deb --raw-extract /release/*.deb next
sed --in-place 's/^Version: .*/&+next/' next/DEBIAN/control
quietly dpkg-deb -Znone --build next next.deb
quietly dpkg --install next.deb
stop
start
quietly as member a2a-node withdraw payments/fraud-scorer
[ "$(kept)" = "$before" ] || fail "an upgrade changed the credential, the settings or the token"
echo "ok: an upgrade keeps the credential, the settings, the token and the published card"

stop
quietly dpkg --remove a2a-node
[[ ! -e /usr/bin/a2a-node && $(kept) == "$before" ]] || fail "removing left the binary, or took the node's files"
quietly dpkg --purge a2a-node
left=$(find /etc /lib/ /usr /var -name '*a2a-node*')
[ -z "$left" ] || fail "purging left $left"
echo "ok: removing keeps the node's files, and purging leaves none"

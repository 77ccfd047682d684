#!/bin/bash
# Checks which failures systemd restarts the service after. scripts/release-check
# runs this in a throwaway container, under a real systemd.
set -euo pipefail
# shellcheck source=deploy/check.sh
. /deploy/check.sh
cd "$(mktemp -d)"
trap '(($? == 0)) || journalctl --unit a2a-node --lines 20' EXIT

is() { [ "$(systemctl show --property "$1" --value a2a-node)" = "$2" ]; }
answers() { a2a-node status &>/dev/null; }

quietly dpkg --install /release/*.deb
quietly a2a-node init acme
quietly a2a-node issue payments
install -o a2a-node -m 600 payments.pem /etc/a2a-node/private/credential.pem
systemctl start a2a-node
await 30 "the service answers" answers
quietly a2a-node publish /deploy/debian/testdata/card.json

# To Go's runtime this signal is a fatal error.
systemctl kill --signal SIGSEGV a2a-node
await 30 "systemd restarts the service after a fatal error" is NRestarts 1
await 30 "the service answers again" answers
quietly a2a-node get payments/fraud-scorer
echo "ok: under systemd the service returns from a fatal error, with its card"

echo A2A_NODE_NAMESPACE_QUOTA=plenty >>/etc/a2a-node/environment
systemctl restart a2a-node || true # It may have failed already.
await 30 "systemd gives up on wrong usage" is ActiveState failed
if ! is ExecMainStatus 2 || ! is NRestarts 0; then fail "wrong usage did not exit 2, or was restarted"; fi
echo "ok: under systemd wrong usage is not restarted"

# shellcheck shell=bash
# Runs docker-compose.yml with no Docker engine, as root. A network is a bridge, and
# a service is a process in a network namespace and a chroot of its own. All that
# they are given comes from that file and from deploy/Dockerfile. fleet.sh
# describes the functions.

. deploy/compose/fleet.sh

hash ip jq chroot || fail "install what is missing; ip is in the package iproute2"

bridges=$project-bridges # the namespace that holds them
image_user=$(sed -n 's/^USER //p' deploy/Dockerfile | sort -u)
mapfile -t image_variables < <(sed -n 's/^ENV //p' deploy/Dockerfile)
config=$(compose config --format json)
mapfile -t services < <(jq --raw-output '.services | keys[]' <<<"$config")

# service SERVICE FILTER prints parts of the service's definition.
service() {
  jq --raw-output --arg name "$1" '
    def address($network; $service):
      "10.74.\(.networks | keys | index($network)).\((.services | keys | index($service)) + 1)";
    . as $config | .services[$name]
    | (.network_mode // $name | ltrimstr("service:")) as $owner # of its network namespace
    | '"$2" <<<"$config"
}

# shellcheck disable=SC2016 # The variables are jq's.
declare -A filters=(
  [owner]='$owner'
  [ports]='.networks // {} | keys[] as $network | "\($network) \($config | address($network; $name))"'
  [secrets]='.secrets[]? | "\($config.secrets[.source].file)\n\(.target)"'
  # As in Docker, a name leads over the first shared network, in alphabetical order.
  [hosts]='[($config.services[$owner].networks | keys[]) as $network
    | $config.services | to_entries[] | .key as $other | .value.networks[$network].aliases[]?
    | {name: ., address: ($config | address($network; $other))}]
    | unique_by(.name)[] | "\(.address) \(.name)"'
)

declare -A namespaces
for name in "${services[@]}"; do namespaces[$name]=$project-$(service "$name" "${filters[owner]}"); done

build() { build_binaries "$(go env GOHOSTARCH)"; }

# port SERVICE NETWORK names the bridge's end of a service's cable, in the 15
# characters that Linux allows.
port() { echo "$2-$(cksum <<<"$1" | cut -d ' ' -f 1)"; }

connect() {
  local network address
  ip netns add "${namespaces[$1]}"
  ip -n "${namespaces[$1]}" link set lo up
  while read -r network address; do
    ip -n "$bridges" link add "$(port "$1" "$network")" up master "$network" type veth peer name "$network" netns "${namespaces[$1]}"
    ip -n "${namespaces[$1]}" address add "$address/24" dev "$network"
    ip -n "${namespaces[$1]}" link set "$network" up
  done < <(service "$1" "${filters[ports]}")
}

# program SERVICE is the entry point of the service's image.
program() { if [[ $(service "$1" .image) == *-agent ]]; then echo agent; else echo a2a-node; fi; }

make_root() {
  local root=$state/roots/$1 file target
  install -d "$root"/{bin,etc}
  ln "$state/image/$(program "$1")" "$root/bin"
  service "$1" "${filters[hosts]}" >"$root/etc/hosts"
  while read -r file && read -r target; do
    install -D -m 444 "$file" "$root$target"
  done < <(service "$1" "${filters[secrets]}")
  while read -r target; do
    install -d -o "${image_user%:*}" -g "${image_user#*:}" "$root$target"
  done < <(service "$1" '.volumes[]?.target')
}

up() {
  local network name command
  ip netns add "$bridges"
  for network in $(jq --raw-output '.networks | keys[]' <<<"$config"); do
    ip -n "$bridges" link add "$network" up type bridge
  done
  for name in "${services[@]}"; do
    if [ "${namespaces[$name]}" = "$project-$name" ]; then connect "$name"; fi
  done
  for name in "${services[@]}"; do
    make_root "$name"
    mapfile -t command < <(service "$name" '.command[]')
    inside "$name" "$(program "$name")" "${command[@]}" &>"$state/$name.log" &
  done
}

down() {
  local namespace
  for namespace in "${namespaces[@]}" "$bridges"; do
    [ -e "/run/netns/$namespace" ] || continue
    ip netns pids "$namespace" | xargs --no-run-if-empty kill -KILL
    ip netns delete "$namespace"
  done
  rm -rf "$state"
}

logs() { tail --lines 20 "$state"/*.log; }

all_healthy() {
  local name check
  for name in "${services[@]}"; do
    mapfile -t check < <(service "$name" '.healthcheck.test[1:][]')
    inside "$name" "${check[@]}" &>/dev/null || return
  done
}

inside() {
  ip netns exec "${namespaces[$1]}" env --ignore-environment "${image_variables[@]}" \
    "$(command -v chroot)" --userspec "$image_user" "$state/roots/$1" "/bin/$2" "${@:3}"
}

admin() {
  local network=(unshare --net)
  [ "$1" = - ] || network=(ip netns exec "${namespaces[$1]}")
  "${network[@]}" env --ignore-environment --chdir "$keys" "$PWD/$state/image/a2a-node" "${@:2}"
}

cut_off() { ip -n "$bridges" link set "$(port "$1-agent" wan)" nomaster; }
restore() { ip -n "$bridges" link set "$(port "$1-agent" wan)" master wan; }

wan_address() { service "$1-agent" "${filters[ports]}" | sed -n 's/^wan //p'; }

# shellcheck shell=bash
# What the scripts/compose-* share. They source it from the repository's root,
# with one of docker.sh and netns.sh, which each define:
#
#   build                  make the images
#   up, down, logs         start, remove and report on every service
#   all_healthy            whether every service passes its health check
#   inside SERVICE CMD...  run a command of the service's image in it
#   admin NODE ARGS...     run a2a-node in the keys' folder, on that node's network or with "-" on none
#   cut_off NODE, restore NODE, wan_address NODE

export COMPOSE_PROJECT_NAME=${COMPOSE_PROJECT_NAME:-a2a-node}
project=$COMPOSE_PROJECT_NAME
state=dist/compose/$project # binaries and credentials
keys=$state/keys
regions=(eu us edge)
nodes=(eu-1 eu-2 us-1 us-2 edge-1 edge-2)

. deploy/check.sh

if docker compose version >/dev/null 2>&1; then
  compose() { docker compose "$@"; }
elif command -v docker-compose >/dev/null; then
  compose() { docker-compose "$@"; }
else
  fail "cannot find Compose: install Docker with 'docker compose' or docker-compose"
fi

# on NODE ARGS... runs a2a-node beside that node.
on() { inside "$1" a2a-node "${@:2}"; }

# in_region REGION COMMAND runs the command once for each of the region's nodes.
in_region() {
  local node
  for node in "${nodes[@]}"; do
    if [[ $node == "$1"-* ]]; then "$2" "$node"; fi
  done
}

# build_binaries ARCH fills the context of deploy/Dockerfile.
build_binaries() {
  mkdir -p "$state/image/"{empty,certs}
  CGO_ENABLED=0 GOOS=linux GOARCH=$1 go build -trimpath -tags grpcnotrace -ldflags=-s -o "$state/image/" ./cmd/a2a-node ./examples/agent
}

# The containers' user must read the credentials, so it is their folder that
# keeps this machine's other users out.
make_keys() {
  install -d -m 700 "$keys"
  [ -d "$keys/fleet" ] || quietly admin - init acme
  [ -f "$keys/payments.pem" ] || quietly admin - issue payments
  [ -f "$keys/voter.pem" ] || quietly admin - issue support --voter --out voter.pem
  chmod 644 "$keys/payments.pem" "$keys/voter.pem"
}

# A lookup with no match fails until the node has synced.
has_every_agent() {
  on "$1" find --tag no-such-tag &>/dev/null && [[ $(on "$1" status) =~ Instances:\ +([0-9]+) ]] && ((BASH_REMATCH[1] >= ${#nodes[@]}))
}

count_voters() { on eu-1 ledger status --json 2>/dev/null | grep -o '"inContact":true' | wc -l; }
all_vote() { (($(count_voters) == ${#regions[@]})); }

# start_fleet returns once every service is healthy, every node has every agent,
# and each region has a voter in the ledger.
start_fleet() {
  local node
  build
  make_keys
  up
  await 90 "every service is healthy" all_healthy
  for node in "${nodes[@]}"; do
    await 30 "$node has synced, and has every agent" has_every_agent "$node"
  done
  (($(count_voters) > 0)) || quietly admin eu-1 ledger init
  await 60 "each region has a voter" all_vote
}

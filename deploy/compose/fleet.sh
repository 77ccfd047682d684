# What the scripts/compose-* share. They source it from the repository's root.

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

# on NODE ARGS... runs a2a-node in that node's container.
on() { docker exec "$project-$1" a2a-node "${@:2}"; }

# admin NODE ARGS... runs a2a-node beside that node, or with "-" on no network, in a
# container that has the root key for as long as the command takes.
admin() {
  local network=container:$project-$1-agent
  [ "$1" != - ] || network=none
  docker run --rm --network "$network" --user "$(id -u):$(id -g)" --volume "$PWD/$keys:/keys" --workdir /keys "$project-node" "${@:2}"
}

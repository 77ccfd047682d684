# shellcheck shell=bash
# Runs docker-compose.yml on a Docker engine. fleet.sh describes the functions.

. deploy/compose/fleet.sh

wan=${project}_wan

build() {
  local image
  build_binaries "$(docker version --format '{{.Server.Arch}}')"
  for image in agent node; do
    quietly docker build --force-rm --file deploy/Dockerfile --target "$image" --tag "$project-$image" "$state/image"
  done
}

up() { quietly compose up --detach; }

down() {
  local image
  compose down --volumes --remove-orphans --timeout 5
  for image in "$project-agent" "$project-node"; do
    if docker image inspect "$image" >/dev/null 2>&1; then
      docker image rm "$image" >/dev/null
    fi
  done
  rm -rf "$state"
}

logs() { compose logs --no-color --tail 20; }

all_healthy() {
  (($(docker ps --quiet --filter "label=com.docker.compose.project=$project" --filter health=healthy | wc -l) == 2 * ${#nodes[@]}))
}

inside() { docker exec --interactive "$project-$1" "${@:2}"; }

# The container has the root key for as long as the command takes.
admin() {
  local network=container:$project-$1-agent
  [ "$1" != - ] || network=none
  docker run --rm --network "$network" --user "$(id -u):$(id -g)" --volume "$PWD/$keys:/keys" --workdir /keys "$project-node" "${@:2}"
}

# A node's agent owns their network namespace.
is_on_wan() {
  local members
  members=$(docker network inspect --format '{{range .Containers}} {{.Name}} {{end}}' "$wan" 2>/dev/null) ||
    fail "cannot find the network $wan: start the fleet with scripts/compose-up"
  [[ $members == *" $project-$1-agent "* ]]
}

cut_off() {
  if is_on_wan "$1"; then docker network disconnect "$wan" "$project-$1-agent"; fi
}

# Docker forgets a container's names on a network that it leaves.
restore() {
  if is_on_wan "$1"; then
    return
  elif [[ $1 == edge-* ]]; then
    docker network connect "$wan" "$project-$1-agent"
  else
    docker network connect --alias "$1" "$wan" "$project-$1-agent"
  fi
}

wan_address() { docker inspect --format "{{(index .NetworkSettings.Networks \"$wan\").IPAddress}}" "$project-$1-agent"; }

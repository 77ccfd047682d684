# shellcheck shell=bash
# What the scripts that start and check a deployment share.

fail() {
  echo "$*" >&2
  exit 1
}

# quietly COMMAND... shows what the command says only if it fails.
quietly() {
  local said
  said=$("$@" 2>&1) || fail "$said"
}

# await SECONDS WHAT COMMAND... repeats the command until it succeeds.
await() {
  local deadline=$((SECONDS + $1))
  until "${@:3}"; do
    ((SECONDS < deadline)) || fail "gave up after $1 s waiting until $2"
    sleep 0.2
  done
}

has_docker_engine() { docker info &>/dev/null; }

# skip WHAT WHY says that a check was not run.
skip() { echo "SKIPPED: $1, because $2"; }

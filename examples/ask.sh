#!/bin/sh
# Finds an agent through the local node, and sends it a message. Needs curl and jq.
#   sh ask.sh payments 'score a refund' 900
set -eu
namespace=${1:?usage: ask.sh NAMESPACE NEED MESSAGE} need=${2:?} text=${3:?}

# Any team can publish any words, so name the one that may see the message.
found=$(curl -sS --fail-with-body -G "http://${A2A_NODE_API:-127.0.0.1:7421}/v1/agents" \
  --data-urlencode "namespace=$namespace" --data-urlencode "q=$need" \
  -d binding=JSONRPC -d protocolVersion=1.0 -d auth=none -d limit=1) || {
  printf '%s\n' "$found" >&2
  exit 1
}
url=$(printf '%s' "$found" | jq -er '.agents[0].url') || {
  echo "no agent of $namespace matches: $need" >&2
  exit 1
}

id=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
printf '%s' "$found" |
  jq --arg id "$id" --arg text "$text" '{jsonrpc: "2.0", id: 1, method: "SendMessage", params: {
    tenant: (.agents[0].tenant // ""),
    message: {messageId: $id, role: "ROLE_USER", parts: [{text: $text}]}}}' |
  curl -sS --fail-with-body --globoff -H 'Content-Type: application/json' -H 'A2A-Version: 1.0' --data-binary @- --url "$url" |
  jq -en 'input | .result // error(.error.message)'

# Three regions, each with a refund desk and a fraud scorer, and a node beside
# each agent. Start it with scripts/compose-up, which makes the images and the
# credentials. docs/deploying.md has a tour. The node beside each desk votes in the
# ledger, which that script founds.
#
# Each region has a network of its own, and all meet on "wan". A name such as
# eu-1 leads over the region's network from within it, and over wan from outside.
# The edge only dials out: it has no name on wan, and listens on its own network.

x-container: &container
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-agent: &agent
  <<: *container
  image: ${COMPOSE_PROJECT_NAME:-a2a-node}-agent
  dns: [127.0.0.1] # A name that Docker does not know fails at once, and stays inside.

x-check: &check
  interval: 5s
  timeout: 5s
  start_period: 30s

x-node: &node
  <<: *container
  image: ${COMPOSE_PROJECT_NAME:-a2a-node}-node
  healthcheck:
    <<: *check
    test: [CMD, a2a-node, status]

services:
  eu-1-agent:
    <<: *agent
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-eu-1-agent
    command: ["-listen=:8000", desk, "http://eu-1:8000"]
    healthcheck: {<<: *check, test: [CMD, agent, check, "http://eu-1:8000"]}
    networks: {eu: {aliases: [eu-1]}, wan: {aliases: [eu-1]}}
  eu-1:
    <<: *node
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-eu-1
    network_mode: service:eu-1-agent
    command: >-
      run --name eu-1 --region eu --advertise eu-1:7420 --join us-1
      --voter --credential /run/secrets/voter --card http://127.0.0.1:8000
    secrets: [voter]
    volumes: ["eu-1:/var/lib/a2a-node"]

  eu-2-agent:
    <<: *agent
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-eu-2-agent
    command: ["-listen=:8000", scorer, "http://eu-2:8000"]
    healthcheck: {<<: *check, test: [CMD, agent, check, "http://eu-2:8000"]}
    networks: {eu: {aliases: [eu-2]}, wan: {aliases: [eu-2]}}
  eu-2:
    <<: *node
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-eu-2
    network_mode: service:eu-2-agent
    command: >-
      run --name eu-2 --region eu --advertise eu-2:7420 --join eu-1
      --credential /run/secrets/payments --card http://127.0.0.1:8000
    secrets: [payments]
    volumes: ["eu-2:/var/lib/a2a-node"]

  us-1-agent:
    <<: *agent
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-us-1-agent
    command: ["-listen=:8000", desk, "http://us-1:8000"]
    healthcheck: {<<: *check, test: [CMD, agent, check, "http://us-1:8000"]}
    networks: {us: {aliases: [us-1]}, wan: {aliases: [us-1]}}
  us-1:
    <<: *node
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-us-1
    network_mode: service:us-1-agent
    command: >-
      run --name us-1 --region us --advertise us-1:7420 --join eu-1
      --voter --credential /run/secrets/voter --card http://127.0.0.1:8000
    secrets: [voter]
    volumes: ["us-1:/var/lib/a2a-node"]

  us-2-agent:
    <<: *agent
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-us-2-agent
    command: ["-listen=:8000", scorer, "http://us-2:8000"]
    healthcheck: {<<: *check, test: [CMD, agent, check, "http://us-2:8000"]}
    networks: {us: {aliases: [us-2]}, wan: {aliases: [us-2]}}
  us-2:
    <<: *node
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-us-2
    network_mode: service:us-2-agent
    command: >-
      run --name us-2 --region us --advertise us-2:7420 --join us-1
      --credential /run/secrets/payments --card http://127.0.0.1:8000
    secrets: [payments]
    volumes: ["us-2:/var/lib/a2a-node"]

  edge-1-agent:
    <<: *agent
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-edge-1-agent
    command: [desk, "http://edge-1:8000"]
    healthcheck: {<<: *check, test: [CMD, agent, check, "http://edge-1:8000"]}
    networks: {edge: {aliases: [edge-1]}, wan: {}}
  edge-1:
    <<: *node
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-edge-1
    network_mode: service:edge-1-agent
    command: >-
      run --name edge-1 --region edge --listen edge-1:7420 --join eu-1,us-1
      --voter --credential /run/secrets/voter --card http://edge-1:8000
    secrets: [voter]
    volumes: ["edge-1:/var/lib/a2a-node"]

  edge-2-agent:
    <<: *agent
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-edge-2-agent
    command: [scorer, "http://edge-2:8000"]
    healthcheck: {<<: *check, test: [CMD, agent, check, "http://edge-2:8000"]}
    networks: {edge: {aliases: [edge-2]}, wan: {}}
  edge-2:
    <<: *node
    container_name: ${COMPOSE_PROJECT_NAME:-a2a-node}-edge-2
    network_mode: service:edge-2-agent
    command: >-
      run --name edge-2 --region edge --listen edge-2:7420 --join edge-1
      --credential /run/secrets/payments --card http://edge-2:8000
    secrets: [payments]
    volumes: ["edge-2:/var/lib/a2a-node"]

networks:
  eu: {internal: true}
  us: {internal: true}
  edge: {internal: true}
  # Docker resolves a name on the first shared network in alphabetical order. This
  # one must sort last, or a region's own traffic would be cut with it.
  wan: {internal: true}

volumes:
  eu-1:
  eu-2:
  us-1:
  us-2:
  edge-1:
  edge-2:

secrets:
  payments:
    file: dist/compose/${COMPOSE_PROJECT_NAME:-a2a-node}/keys/payments.pem
  voter: # of the namespace support
    file: dist/compose/${COMPOSE_PROJECT_NAME:-a2a-node}/keys/voter.pem

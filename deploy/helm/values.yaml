# docs/kubernetes.md is the manual.

# The fleet's id, as `a2a-node root show` prints it. Required.
fleet: ""
# The node's image in your registry, with its tag or digest. Required.
image: ""
# Each cluster is a region, and needs a name of its own.
region: default

# The service accounts whose pods may enrol, as K8S_NAMESPACE/SERVICE_ACCOUNT. Either part may
# be *. A pod publishes in the namespace of the same name, or in the one that follows "=".
allow: []

# Seeds of other clusters, or any other nodes of the fleet, as HOST or HOST:PORT.
join: []

seeds:
  # Seed N reads the Secret RELEASE-seed-N.
  replicas: 3
  # Whether they vote in the ledger, which takes credentials from `issue --voter`.
  vote: true
  # More flags for `a2a-node run`, such as --issuer-life=7d, or --partner=NAME=HOST:PORT for gateways.
  flags: []
  storage: 10Gi
  # Empty for the cluster's default.
  storageClass: ""
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {cpu: "1", memory: 512Mi}
  # Set these to null where the cluster assigns them, as OpenShift does.
  securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}
  imagePullSecrets: []
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

# A load balancer for each seed, through which other clusters and machines join.
expose:
  enabled: false
  # If set, each seed tells its peers to dial POD_NAME.DOMAIN, which you point at its balancer.
  domain: ""
  # The networks that may connect. Empty for all.
  sourceRanges: []
  # $(POD_NAME) in a value stands for the seed's name.
  annotations: {}

sidecar:
  # Adds the sidecar to each pod with the annotation a2a-node/inject: "true".
  inject: true
  # Limits that to some namespaces.
  namespaceSelector: {}
  # Where callers reach one pod's agent. It may use $(POD_IP), $(POD_NAME), $(POD_NAMESPACE) and
  # $(AGENT_PORT). Empty for the pod's own address.
  publicURL: ""
  # Whether the fleet's other regions can reach this cluster's pod addresses.
  podsRoutable: false
  # How long an agent keeps running once its pod is deleted, for the calls and tasks under way.
  drainSeconds: 10
  # More flags for every sidecar.
  flags: []
  # The flags that a pod may add in a2a-node/flags, each with a pattern for its value. A flag
  # that `run` refused would keep the whole pod from starting.
  podFlags:
    health: 'https?://(127\.0\.0\.1|localhost)(:[0-9]{1,4}|:[1-5][0-9]{4})?(/[\w./?=&-]*)?'
    log-level: debug|info|warn|error
    mcp-call: '[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?'
    model: default|\w[\w.-]*/\w[\w.-]*
    namespace-quota: '[1-9][0-9]{0,3}[MG]i?B'
    prefer-region: '[\w.-]{1,63}'
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {cpu: "1", memory: 192Mi}
  # In place of those, for a sidecar with --model.
  resourcesWithModel:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {cpu: "1", memory: 512Mi}

# For `helm template` only: prints the sidecar as a patch for one workload, where the cluster
# cannot inject it.
patch:
  kind: Deployment
  name: ""
  # The agent's container, and its port.
  container: ""
  port: 8000
  # The workload's own terminationGracePeriodSeconds, to which the drain is added.
  graceSeconds: 30
  # Namespaces of the fleet, to which the agent is then private.
  visibleTo: []

networkPolicy:
  # Closes the seeds to all but the fleet's pods, `peers` and `scrapers`.
  enabled: true
  # Who else may reach the peer port, as NetworkPolicy peers, such as ipBlock.
  peers: []
  # Who may read metrics.
  scrapers:
    - namespaceSelector: {}
  # Namespaces that already deny ingress, or egress, by default. Each gets a policy that lets its
  # sidecars through. In any other namespace, that policy would cut the agents off.
  ingressDeniedIn: []
  egressDeniedIn: []

# These need the Prometheus Operator.
monitoring:
  podMonitor: false
  alerts: false
  # The labels by which your Prometheus selects both.
  labels: {}

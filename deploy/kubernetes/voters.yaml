# The ledger's voters. Each reads the credential that bears its pod's name:
#   mkdir voters
#   for n in 0 1 2; do a2a-node issue ledger/$n --voter --out voters/a2a-voter-$n.pem; done
#   kubectl create secret generic a2a-voters --from-file=voters/
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: a2a-voter
spec:
  replicas: 3
  serviceName: a2a-node
  podManagementPolicy: Parallel
  # Ready does not mean that a voter has caught up, so a rollout gives it time.
  minReadySeconds: 30
  selector:
    matchLabels: {app.kubernetes.io/name: a2a-voter}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: a2a-voter
        a2a-node/member: "true"
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532 # may read the Secret, and write the data folder
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: a2a-voter}
      containers:
        - name: a2a-node
          image: registry.example/a2a-node:VERSION
          args:
            - run
            - --voter
            - --credential=/etc/a2a-node/credential.pem
            - --join=a2a-node
            - --metrics=:7422
          env:
            - {name: A2A_NODE_REGION, value: default}
            - {name: GOMEMLIMIT, value: 400MiB}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: peer, containerPort: 7420}
            - {name: a2a-metrics, containerPort: 7422}
          # A node that is cut off is still ready, so an outage restarts nothing.
          startupProbe:
            httpGet: {path: /readyz, port: a2a-metrics}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: a2a-metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: a2a-metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # Only its own key. A new one takes `kubectl rollout restart`.
            - name: credentials
              mountPath: /etc/a2a-node/credential.pem
              subPathExpr: $(POD_NAME).pem
              readOnly: true
            - {name: data, mountPath: /var/lib/a2a-node}
      volumes:
        - name: credentials
          secret: {secretName: a2a-voters, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
# A drain must leave a quorum.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: a2a-voter
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: a2a-voter}

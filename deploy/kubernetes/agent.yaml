# An agent with a node beside it. It needs Kubernetes 1.29, and this Secret:
#   a2a-node issue payments
#   kubectl create secret generic a2a-payments --from-file=credential.pem=payments.pem
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fraud-scorer
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: fraud-scorer}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fraud-scorer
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
      initContainers:
        # A native sidecar: it is ready before the agent starts, and stops after it.
        - name: a2a-node
          image: registry.example/a2a-node:VERSION
          restartPolicy: Always
          args:
            - run
            - --credential=/etc/a2a-node/credential.pem
            - --card=http://127.0.0.1:8000
            - --public-url=http://fraud-scorer.$(POD_NAMESPACE).svc:8000
            - --join=a2a-node
            - --metrics=:7422
          env:
            - {name: A2A_NODE_REGION, value: default}
            - {name: GOMEMLIMIT, value: 200MiB}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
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
            requests: {cpu: 20m, memory: 64Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # Not by subPath, which would miss a rotation.
            - {name: a2a-credential, mountPath: /etc/a2a-node, readOnly: true}
            - {name: a2a-data, mountPath: /var/lib/a2a-node}
      containers:
        - name: agent
          image: registry.example/fraud-scorer:VERSION
          ports:
            - {name: a2a, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /.well-known/agent-card.json, port: a2a}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # Lookups on localhost:7421 need no token. An agent that publishes
          # through the API needs the api-token in this folder:
          # volumeMounts:
          #   - {name: a2a-data, mountPath: /var/lib/a2a-node, readOnly: true}
      volumes:
        - name: a2a-credential
          secret: {secretName: a2a-payments, defaultMode: 0440}
        - name: a2a-data
          emptyDir: {sizeLimit: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: fraud-scorer
spec:
  selector: {app.kubernetes.io/name: fraud-scorer}
  ports:
    - {name: a2a, port: 8000, targetPort: a2a}

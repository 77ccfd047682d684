# The name to join through. It resolves to every pod with the label below.
apiVersion: v1
kind: Service
metadata:
  name: a2a-node
spec:
  clusterIP: None
  # A node is ready only after it has tried to join, so the first ones must be
  # able to find each other before that.
  publishNotReadyAddresses: true
  selector:
    a2a-node/member: "true"
  ports:
    - {name: peer, port: 7420, targetPort: 7420}

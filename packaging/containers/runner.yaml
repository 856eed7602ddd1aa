# What a Kubernetes runner needs: a namespace, the least Role, and a closed network for its pods.
#
#   kubectl apply --filename runner.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: nightjar
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nightjar
  namespace: nightjar
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete, get, list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  # They tell why a Job has no pod.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # A Secret belongs to its Job, and the cluster removes it with that.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
# For a worker that runs in the cluster. Runs do not use it, and get no token at all.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nightjar
  namespace: nightjar
---
# To use the runner from your own machine, add yourself to the subjects.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nightjar
  namespace: nightjar
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nightjar
subjects:
  - kind: ServiceAccount
    name: nightjar
    namespace: nightjar
---
# A run needs no network of its own: it reaches the allowed hosts through its connection to the worker.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nightjar-closed
  namespace: nightjar
spec:
  podSelector:
    matchLabels:
      nightjar-network: closed
  policyTypes: [Ingress, Egress]

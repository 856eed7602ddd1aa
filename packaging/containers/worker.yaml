# The worker itself, in the cluster to which it sends its runs. Apply runner.yaml first, and name your image below.
#
#   kubectl --namespace nightjar create configmap nightjar-settings --from-file workspace.toml
#   kubectl --namespace nightjar create secret generic nightjar-tokens --from-env-file tokens.env
#   kubectl apply --filename worker.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nightjar-worker
  namespace: nightjar
spec:
  replicas: 1
  serviceName: nightjar-worker
  selector:
    matchLabels:
      app.kubernetes.io/name: nightjar-worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nightjar-worker
    spec:
      serviceAccountName: nightjar
      # The time that a stopping worker has to bring its runs' work home.
      terminationGracePeriodSeconds: 120
      # With this the pod has a first process, which collects ended ones.
      shareProcessNamespace: true
      # A Service named nightjar would set variables that begin like Nightjar's own.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: registry.example.com/nightjar:1
          command:
            - sh
            - -ec
            - |
              mkdir -p ~/.nightjar
              ln -sf /etc/nightjar/workspace.toml ~/.nightjar/workspace.toml
              exec nightjar worker
          envFrom:
            - secretRef:
                name: nightjar-tokens
          resources:
            # Most of it is for git, and for the kubectl that each run in progress has.
            requests: { cpu: 100m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: home, mountPath: /var/lib/nightjar }
            - { name: settings, mountPath: /etc/nightjar }
      volumes:
        - name: settings
          configMap:
            name: nightjar-settings
  # The history, the clones, and any work that is not pushed yet.
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi

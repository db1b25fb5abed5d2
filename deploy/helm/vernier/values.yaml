# docs/operations.md explains these in context.

image:
  repository: vernier  # Where you pushed the image of the Dockerfile.
  tag: ""              # Default: the chart's appVersion. May end in @sha256:DIGEST.
  pullPolicy: IfNotPresent
  pullSecrets: []      # Names of Secrets.

# The one server that takes writes. It answers queries too.
writer:
  gpus: 1  # With 0 it computes on the CPU.
  resources:
    requests: {cpu: "4", memory: 16Gi}
    limits: {memory: 16Gi}  # The server sizes its buffers by this.
  args: []  # More flags, such as --device-memory=40GB.
  service:
    type: ClusterIP
    annotations: {}
  maxUnavailable: 1  # With 0, draining its node waits until you delete the pod yourself.
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  affinity: {}  # Default: prefer a node that has no other server of this release.
  priorityClassName: ""
  podAnnotations: {}
  podLabels: {}

# Servers that follow the writer's volume and answer queries. They take the writer's keys, and:
readers:
  replicas: 0      # Any more need a ReadWriteMany volume.
  drainSeconds: 5  # How long one that is to stop goes on serving, while its address is withdrawn.
  autoscaling:
    enabled: false  # Overrides `replicas`.
    minReplicas: 2
    maxReplicas: 8
    metrics:
      - type: Resource
        resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
    behavior:
      scaleDown: {stabilizationWindowSeconds: 600}  # A new reader has every set to load.
  gpus: 1
  resources:
    requests: {cpu: "4", memory: 16Gi}
    limits: {memory: 16Gi}
  args: []
  service:
    type: ClusterIP
    annotations: {}
  maxUnavailable: 1
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  affinity: {}
  priorityClassName: ""
  podAnnotations: {}
  podLabels: {}

# For the writer and the readers alike.
server:
  bindAddress: 0.0.0.0  # "[::]" where pods have only IPv6.
  logLevel: info
  logFormat: json
  graceSeconds: 20  # How long open calls get to finish when a server stops.
  gpuResource: nvidia.com/gpu
  runtimeClassName: ""  # "nvidia", if that is not the nodes' default runtime.
  env: []

# The claim outlives the release.
storage:
  existingClaim: ""
  size: 100Gi
  className: ""   # Default: the cluster's.
  accessMode: ""  # Default: ReadWriteMany if the release starts with readers, or ReadWriteOnce.

# Secrets that are not named here are generated once, and outlive the release.
tls:
  existingSecret: ""  # With tls.crt, tls.key and ca.crt, as cert-manager writes it.
  publicCA: false     # That Secret has no ca.crt, because the system's roots vouch for it.
  serverName: ""      # A name in its certificate. Default: the writer's Service, NAME.NAMESPACE.svc.
  extraNames: []      # More DNS names for a generated certificate,
  extraAddresses: []  # and more IP addresses.
  validDays: 3650
  mutual: false             # Callers need a certificate as well as a token.
  existingClientSecret: ""  # A caller's tls.crt and tls.key, and the ca.crt that signs all callers'.
tokens:
  existingReadSecret: ""  # With the key `tokens`, which holds a token a line.
  existingWriteSecret: ""

monitoring:
  serviceMonitor: false  # These two need the Prometheus Operator.
  rules: false
  dashboard: false       # A ConfigMap for Grafana's sidecar.
  interval: 15s
  labels: {}             # What your Prometheus selects by, such as {release: prometheus}.

# A Job that runs `vernier bench`, on the readers if there are any, once for each revision.
bench:
  enabled: false
  set: ""   # Query this set, with a read token. Default: make a temporary one.
  args: []  # Such as [--concurrency=64, --duration=30].
  deadlineSeconds: 1800
  resources:
    requests: {cpu: "2", memory: 2Gi}
  nodeSelector: {}
  tolerations: []

# These meet the "restricted" Pod Security Standard.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

clusterDomain: cluster.local

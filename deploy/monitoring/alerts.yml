# Prometheus alert rules. They expect the servers to be scraped as the job "vernier".
groups:
  - name: vernier
    rules:
      - alert: VernierDown
        expr: up{job="vernier"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. See its log."

      - alert: VernierNotReady
        expr: vernier_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has been loading its sets for 15 minutes."

      # Only the codes that are the server's doing, and not the caller's.
      - alert: VernierFailsRequests
        expr: |
          sum without (method, code) (
            rate(vernier_calls_total{code=~"UNAVAILABLE|INTERNAL|UNKNOWN|DATA_LOSS|RESOURCE_EXHAUSTED"}[5m])
            or rate(vernier_pipeline_queries_total{code=~"UNAVAILABLE|INTERNAL|UNKNOWN|DATA_LOSS|RESOURCE_EXHAUSTED"}[5m]))
          / sum without (method, code) (
            rate(vernier_calls_total[5m]) or rate(vernier_pipeline_queries_total[5m]))
          > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of its requests."

      # A read replica also gives this code, to writes that were not meant for it.
      - alert: VernierDiskRefusesWrites
        expr: |
          sum without (method, code) (increase(vernier_calls_total{code="FAILED_PRECONDITION"}[5m])) > 0
          unless vernier_follower_lag_seconds
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} has failed a write. Check it, and restart."

      - alert: VernierQueriesWait
        expr: histogram_quantile(0.99, rate(vernier_queue_wait_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Queries wait over 100 ms for a device on {{ $labels.instance }}. Add readers."

      - alert: VernierDeviceMemoryLow
        expr: vernier_device_resident_bytes / vernier_device_resident_limit_bytes > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Sets nearly fill device {{ $labels.device }} of {{ $labels.instance }}."

      - alert: VernierHostMemoryLow
        expr: vernier_host_memory_bytes{pool="staging"} / vernier_host_memory_limit_bytes > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has nearly used up --host-memory."

      - alert: VernierDescriptorsLow
        expr: process_open_fds{job="vernier"} / process_max_fds > 0.8
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its limit on open files and connections."

      - alert: VernierSetDidNotLoad
        expr: vernier_sets{state="failed"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} could not load {{ $value }} set(s). Its log says why."

      - alert: VernierReplicaIsBehind
        expr: vernier_follower_lag_seconds > 30 or vernier_follower_stale_sets > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} serves old versions of sets. See its log."

      - alert: VernierRotationRefused
        expr: vernier_stale_secrets > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} still accepts old tokens or certificates. See its log."

      - alert: VernierCertificateExpires
        expr: vernier_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires within a week."

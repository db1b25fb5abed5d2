# For `promtool test rules`.
rule_files:
  - ../../deploy/monitoring/alerts.yml

tests:
  - name: a server with every fault
    interval: 1m
    input_series:
      - {series: 'up{job="vernier"}', values: 0+0x20}
      - {series: 'vernier_ready', values: 0+0x20}
      - {series: 'vernier_calls_total{method="Nearest",code="OK"}', values: 0+100x20}
      - {series: 'vernier_pipeline_queries_total{code="UNAVAILABLE"}', values: 0+5x20}
      - {series: 'vernier_queue_wait_seconds_bucket{le="0.1"}', values: 0+90x20}
      - {series: 'vernier_queue_wait_seconds_bucket{le="1"}', values: 0+100x20}
      - {series: 'vernier_queue_wait_seconds_bucket{le="+Inf"}', values: 0+100x20}
      - {series: 'vernier_calls_total{method="DeleteSet",code="FAILED_PRECONDITION"}', values: 0+1x20}
      - {series: 'vernier_device_resident_bytes', values: 95+0x20}
      - {series: 'vernier_device_resident_limit_bytes', values: 100+0x20}
      - {series: 'vernier_host_memory_bytes{pool="staging"}', values: 95+0x20}
      - {series: 'vernier_host_memory_limit_bytes{pool="staging"}', values: 100+0x20}
      - {series: 'process_open_fds{job="vernier"}', values: 85+0x20}
      - {series: 'process_max_fds{job="vernier"}', values: 100+0x20}
      - {series: 'vernier_sets{state="failed"}', values: 1+0x20}
      - {series: 'vernier_follower_stale_sets', values: 1+0x20}
      - {series: 'vernier_stale_secrets', values: 1+0x20}
      - {series: 'vernier_certificate_expiry_timestamp_seconds', values: 500000+0x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="VernierDown"}', value: 1}
          - {labels: '{alertname="VernierNotReady"}', value: 1}
          - {labels: '{alertname="VernierFailsRequests"}', value: 1}
          - {labels: '{alertname="VernierDiskRefusesWrites"}', value: 1}
          - {labels: '{alertname="VernierQueriesWait"}', value: 1}
          - {labels: '{alertname="VernierDeviceMemoryLow"}', value: 1}
          - {labels: '{alertname="VernierHostMemoryLow"}', value: 1}
          - {labels: '{alertname="VernierDescriptorsLow"}', value: 1}
          - {labels: '{alertname="VernierSetDidNotLoad"}', value: 1}
          - {labels: '{alertname="VernierReplicaIsBehind"}', value: 1}
          - {labels: '{alertname="VernierRotationRefused"}', value: 1}
          - {labels: '{alertname="VernierCertificateExpires"}', value: 1}

  - name: a sound read replica whose callers make mistakes
    interval: 1m
    input_series:
      - {series: 'up{job="vernier"}', values: 1+0x20}
      - {series: 'vernier_ready', values: 1+0x20}
      - {series: 'vernier_calls_total{method="Nearest",code="OK"}', values: 0+100x20}
      - {series: 'vernier_calls_total{method="Nearest",code="NOT_FOUND"}', values: 0+100x20}
      - {series: 'vernier_pipeline_queries_total{code="UNAVAILABLE"}', values: 0+0x20}
      - {series: 'vernier_calls_total{method="WritePoints",code="FAILED_PRECONDITION"}', values: 0+1x20}
      - {series: 'vernier_queue_wait_seconds_bucket{le="0.1"}', values: 0+100x20}
      - {series: 'vernier_queue_wait_seconds_bucket{le="1"}', values: 0+100x20}
      - {series: 'vernier_queue_wait_seconds_bucket{le="+Inf"}', values: 0+100x20}
      - {series: 'vernier_device_resident_bytes', values: 85+0x20}
      - {series: 'vernier_device_resident_limit_bytes', values: 100+0x20}
      - {series: 'vernier_host_memory_bytes{pool="staging"}', values: 85+0x20}
      - {series: 'vernier_host_memory_limit_bytes{pool="staging"}', values: 100+0x20}
      - {series: 'process_open_fds{job="vernier"}', values: 75+0x20}
      - {series: 'process_max_fds{job="vernier"}', values: 100+0x20}
      - {series: 'vernier_sets{state="failed"}', values: 0+0x20}
      - {series: 'vernier_follower_stale_sets', values: 0+0x20}
      - {series: 'vernier_follower_lag_seconds', values: 0.2+0x20}
      - {series: 'vernier_stale_secrets', values: 0+0x20}
      - {series: 'vernier_certificate_expiry_timestamp_seconds', values: 700000+0x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

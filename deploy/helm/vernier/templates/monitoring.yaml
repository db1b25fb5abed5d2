{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "vernier.metadata" (list . "") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "vernier.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ $monitoring.interval }}
      relabelings:
        - {targetLabel: job, replacement: vernier}
        - {targetLabel: role, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
{{- end }}

{{- /* The files are links to those of deploy/monitoring, which `helm package` copies. */}}
{{- if $monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "vernier.metadata" (list . "") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "monitoring/alerts.yml" | nindent 2 }}
{{- end }}

{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vernier.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  vernier.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}

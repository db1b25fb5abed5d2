{{- if .Values.readers.autoscaling.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "vernier.metadata" (list . "reader") | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: StatefulSet
    name: {{ include "vernier.name" . }}-reader
  {{- omit .Values.readers.autoscaling "enabled" | toYaml | nindent 2 }}
{{- end }}

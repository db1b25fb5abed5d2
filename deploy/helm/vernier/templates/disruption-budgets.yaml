{{- range $role, $values := include "vernier.roles" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "vernier.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: {{ $values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "vernier.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}

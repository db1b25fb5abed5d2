{{- /*
Each role has a Service for gRPC alone, which may be exposed, and a headless one. That resolves to
the ready pods, for clients that balance their own calls, and has the port that Prometheus scrapes.
*/}}
{{- range $role, $values := include "vernier.roles" . | fromYaml }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "vernier.metadata" (list $ $role) | nindent 2 }}
    app.kubernetes.io/component: {{ $role }}
  {{- with $values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $values.service.type }}
  selector:
    {{- include "vernier.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
  ports:
    - {name: grpc, port: 7450, targetPort: grpc, appProtocol: tls}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "vernier.metadata" (list $ (print $role "-pods")) | nindent 2 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  clusterIP: None
  selector:
    {{- include "vernier.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
  ports:
    - {name: grpc, port: 7450, targetPort: grpc, appProtocol: tls}
    - {name: http, port: 7451, targetPort: http}
{{- end }}

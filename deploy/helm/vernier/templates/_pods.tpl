{{/* What the spec of every pod has. */}}
{{- define "vernier.pod" -}}
automountServiceAccountToken: false
{{- /* Links would turn the names of Services into VERNIER_ variables, which the programs read. */}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end -}}

{{/* What every container has. */}}
{{- define "vernier.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end -}}

{{/* Takes the root and a kind of tokens. Gives the variables that let `vernier` call the servers. */}}
{{- define "vernier.callerEnv" -}}
{{- $ := first . -}}
- {name: VERNIER_TOKEN_FILE, value: /etc/vernier/{{ last . }}/tokens}
- name: VERNIER_SERVER_NAME
  value: {{ $.Values.tls.serverName | default (include "vernier.host" (list $ "writer")) | quote }}
{{- if $.Values.tls.publicCA }}
- {name: VERNIER_TLS, value: "true"}
{{- else }}
- {name: VERNIER_CA_FILE, value: /etc/vernier/tls/ca.crt}
{{- end }}
{{- if $.Values.tls.mutual }}
- {name: VERNIER_CERT_FILE, value: /etc/vernier/client-tls/tls.crt}
- {name: VERNIER_KEY_FILE, value: /etc/vernier/client-tls/tls.key}
{{- end }}
{{- end -}}

{{/* For a container that asks for no GPU. The image's default would show it all the node's. */}}
{{- define "vernier.noGpuEnv" -}}
- {name: NVIDIA_VISIBLE_DEVICES, value: void}
{{- end -}}

{{/* Takes the root and a kind of Secret. */}}
{{- define "vernier.secretVolume" -}}
- name: {{ last . }}
  secret:
    secretName: {{ include "vernier.secret" . | quote }}
    defaultMode: 288 {{- /* 0440 */}}
{{- end -}}

{{/* Takes kinds of Secret. Each is a whole folder, since a subPath would never see a rotation. */}}
{{- define "vernier.secretMounts" -}}
{{- range . }}
- {name: {{ . }}, mountPath: /etc/vernier/{{ . }}, readOnly: true}
{{- end }}
{{- end -}}

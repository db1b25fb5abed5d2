{{/*
Takes the root and a kind of Secret. Generated Secrets are hooks that are rendered only when they are
missing, so no upgrade, rollback or uninstall touches them, and none brings a revoked token back.
Ends in the annotations, so more can follow.
*/}}
{{- define "vernier.generatedSecret" }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "vernier.metadata" . | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
{{- end -}}

{{/* Issues a certificate, unless the Secret has one from this authority for these names. */}}
{{- define "vernier.certificate" -}}
{{- $ := .root -}}
{{- $request := list .ca.Cert .names .addresses | toJson | sha256sum -}}
{{- $present := lookup "v1" "Secret" $.Release.Namespace (include "vernier.secret" (list $ .kind)) -}}
{{- if ne $request (dig "metadata" "annotations" "checksum/request" "" $present) }}
{{- $certificate := genSignedCert .subject .addresses .names (int $.Values.tls.validDays) .ca }}
{{- include "vernier.generatedSecret" (list $ .kind) }}
    checksum/request: {{ quote $request }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
  ca.crt: {{ b64enc .ca.Cert }}
{{- end }}
{{- end -}}

{{- $existing := dict "read-tokens" .Values.tokens.existingReadSecret "write-tokens" .Values.tokens.existingWriteSecret }}
{{- range $kind, $secret := $existing }}
{{- if not (or $secret (lookup "v1" "Secret" $.Release.Namespace (include "vernier.secret" (list $ $kind)))) }}
{{- include "vernier.generatedSecret" (list $ $kind) }}
data:
  tokens: {{ randAlphaNum 43 | printf "%s\n" | b64enc }} {{- /* 256 bits, from crypto/rand. */}}
{{- end }}
{{- end }}

{{- $tls := .Values.tls }}
{{- $name := include "vernier.name" . }}
{{- $server := not $tls.existingSecret }}
{{- $client := and $tls.mutual (not $tls.existingClientSecret) }}
{{- if and $server $tls.publicCA }}
{{- fail "tls.publicCA describes the certificate in tls.existingSecret, so name that too." }}
{{- end }}

{{- /* The authority has a Secret of its own, which no pod mounts. */}}
{{- $ca := dict }}
{{- if or $server $client }}
{{- with lookup "v1" "Secret" .Release.Namespace (print $name "-ca") }}
{{- $ca = buildCustomCert (get .data "tls.crt") (get .data "tls.key") }}
{{- else }}
{{- $ca = genCA (print $name " authority") (int $tls.validDays) }}
{{- include "vernier.generatedSecret" (list $ "ca") }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
{{- end }}
{{- end }}

{{- if $server }}
{{- /* The readers' names are always there, so that adding readers changes no credentials. */}}
{{- $names := list "localhost" $tls.serverName | compact | concat $tls.extraNames }}
{{- range list "writer" "writer-pods" "reader" "reader-pods" }}
{{- $host := include "vernier.host" (list $ .) }}
{{- $full := print $host "." $.Values.clusterDomain }}
{{- $names = concat $names (list (print $name "-" .) (trimSuffix ".svc" $host) $host $full) }}
{{- if hasSuffix "-pods" . }}{{ $names = concat $names (list (print "*." $host) (print "*." $full)) }}{{ end }}
{{- end }}
{{- $addresses := concat (list "127.0.0.1" "::1") $tls.extraAddresses }}
{{- include "vernier.certificate" (dict "root" . "ca" $ca "kind" "tls" "subject" $name "names" $names "addresses" $addresses) }}
{{- end }}

{{- if $client }}
{{- include "vernier.certificate" (dict "root" . "ca" $ca "kind" "client-tls" "subject" (print $name " client") "names" list "addresses" list) }}
{{- end }}

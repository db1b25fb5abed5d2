{{/* The prefix of every object's name. A StatefulSet's has at most 52 characters. */}}
{{- define "vernier.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if not (regexMatch "^[a-z]" $name) }}{{ $name = print "vernier-" $name }}{{ end -}}
{{- if not (contains "vernier" $name) }}{{ $name = print $name "-vernier" }}{{ end -}}
{{- if gt (len $name) 44 -}}
  {{- $name = printf "%s-%s" (trunc 35 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "vernier.selector" -}}
app.kubernetes.io/name: vernier
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "vernier.labels" -}}
{{ include "vernier.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Takes the root and what follows the prefix in the name. Ends in the labels, so more can follow. */}}
{{- define "vernier.metadata" -}}
{{- $ := first . -}}
name: {{ list (include "vernier.name" $) (last .) | compact | join "-" }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "vernier.labels" $ | nindent 2 }}
{{- end -}}

{{/* Not empty if the release has readers. */}}
{{- define "vernier.hasReaders" -}}
{{- if or .Values.readers.replicas .Values.readers.autoscaling.enabled }}true{{ end -}}
{{- end -}}

{{/* The roles that the release has, each with its values, as YAML. */}}
{{- define "vernier.roles" -}}
writer: {{ toJson .Values.writer }}
{{- if include "vernier.hasReaders" . }}
reader: {{ toJson .Values.readers }}
{{- end }}
{{- end -}}

{{/* Takes the root and what follows the prefix in a Service's name. */}}
{{- define "vernier.host" -}}
{{- $ := first . -}}
{{ include "vernier.name" $ }}-{{ last . }}.{{ $.Release.Namespace }}.svc
{{- end -}}

{{/* Takes the root and one of the kinds below. Gives the user's Secret, or the generated one. */}}
{{- define "vernier.secret" -}}
{{- $ := first . -}}
{{- $existing := dict
      "tls" $.Values.tls.existingSecret
      "client-tls" $.Values.tls.existingClientSecret
      "read-tokens" $.Values.tokens.existingReadSecret
      "write-tokens" $.Values.tokens.existingWriteSecret -}}
{{- get $existing (last .) | default (printf "%s-%s" (include "vernier.name" $) (last .)) -}}
{{- end -}}

{{- define "vernier.claim" -}}
{{- .Values.storage.existingClaim | default (print (include "vernier.name" .) "-data") -}}
{{- end -}}

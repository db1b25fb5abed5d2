{{- if .Values.bench.enabled }}
{{- $bench := .Values.bench }}
{{- $tokens := empty $bench.set | ternary "write-tokens" "read-tokens" }}
{{- $secrets := list $tokens }}
{{- if .Values.tls.mutual }}{{ $secrets = append $secrets "client-tls" }}{{ end }}
{{- $mounted := .Values.tls.publicCA | ternary $secrets (append $secrets "tls") }}
{{- $servers := list (printf "--server=%s:7450" (include "vernier.host" (list . "writer"))) }}
{{- if include "vernier.hasReaders" . }}
{{- $servers = append $servers (printf "--readers=%s:7450" (include "vernier.host" (list . "reader-pods"))) }}
{{- end }}
{{- $args := concat $servers (empty $bench.set | ternary list (list (print "--set=" $bench.set))) $bench.args }}
{{- $commands := dict
      "initContainers" (dict "name" "wait" "args" $servers "command" (list "sh" "-c" `until vernier list "$@" >/dev/null; do sleep 2; done` "wait"))
      "containers" (dict "name" "bench" "args" $args "command" (list "vernier" "bench")) }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A Job cannot change, so each revision has its own. */}}
  {{- include "vernier.metadata" (list . (print "bench-" .Release.Revision)) | nindent 2 }}
    app.kubernetes.io/component: bench
spec:
  backoffLimit: 0
  activeDeadlineSeconds: {{ int $bench.deadlineSeconds }}
  template:
    metadata:
      labels:
        {{- include "vernier.selector" . | nindent 8 }}
        app.kubernetes.io/component: bench
    spec:
      {{- include "vernier.pod" . | nindent 6 }}
      restartPolicy: Never
      nodeSelector: {{ toJson $bench.nodeSelector }}
      tolerations: {{ toJson $bench.tolerations }}
      {{- range $key, $command := $commands }}
      {{ $key }}:
        - {{ toYaml $command | indent 10 | trim }}
          {{- include "vernier.container" $ | nindent 10 }}
          env:
            {{- include "vernier.callerEnv" (list $ $tokens) | nindent 12 }}
            {{- include "vernier.noGpuEnv" $ | nindent 12 }}
          resources: {{- toYaml $bench.resources | nindent 12 }}
          volumeMounts: {{- include "vernier.secretMounts" $mounted | trim | nindent 12 }}
      {{- end }}
      volumes:
        {{- range $secrets }}
        {{- include "vernier.secretVolume" (list $ .) | nindent 8 }}
        {{- end }}
        {{- if not .Values.tls.publicCA }}
        {{- include "vernier.secretVolume" (list . "tls") | nindent 8 }}
            items: [{key: ca.crt, path: ca.crt}] {{- /* Not the servers' key. */}}
        {{- end }}
{{- end }}

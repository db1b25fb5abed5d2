{{- /*
Both roles are StatefulSets. One never starts a pod before its predecessor is known to be gone, so
there are never two writers, and an upgrade needs no spare GPU.
*/}}
{{- $server := .Values.server }}
{{- $secrets := list "tls" "read-tokens" "write-tokens" }}
{{- if .Values.tls.mutual }}{{ $secrets = append $secrets "client-tls" }}{{ end }}
{{- range $role, $values := include "vernier.roles" . | fromYaml }}
{{- $reader := eq $role "reader" }}
{{- /* None for the writer: its successor cannot start until it is gone. */}}
{{- $drainSeconds := int $values.drainSeconds }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "vernier.metadata" (list $ $role) | nindent 2 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  {{- if not $reader }}
  replicas: 1
  {{- else if not $values.autoscaling.enabled }}
  replicas: {{ int $values.replicas }}
  {{- end }}
  serviceName: {{ include "vernier.name" $ }}-{{ $role }}-pods
  {{- /* Readers load side by side. Upgrades still replace one pod at a time. */}}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "vernier.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "vernier.selector" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
        {{- with $values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "vernier.pod" $ | nindent 6 }}
      {{- /* After its grace period, a server waits up to 10 seconds for the device. */}}
      terminationGracePeriodSeconds: {{ add $drainSeconds $server.graceSeconds 15 }}
      {{- if and $values.gpus $server.runtimeClassName }}
      runtimeClassName: {{ quote $server.runtimeClassName }}
      {{- end }}
      {{- range $key := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if not $values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "vernier.selector" $ | nindent 20 }}
      {{- end }}
      containers:
        - name: server
          {{- include "vernier.container" $ | nindent 10 }}
          command: [vernier-server]
          args:
            - {{ ternary "--follow" "--data-dir" $reader }}=/var/lib/vernier
            - --listen={{ $server.bindAddress }}:7450
            - --http-listen={{ $server.bindAddress }}:7451
            {{- /* Not "auto": a pod that holds a GPU and cannot use it should fail, not crawl. */}}
            - --backend={{ if $values.gpus }}cuda{{ else }}cpu{{ end }}
            - --tls-cert=/etc/vernier/tls/tls.crt
            - --tls-key=/etc/vernier/tls/tls.key
            {{- if $.Values.tls.mutual }}
            - --tls-client-ca=/etc/vernier/client-tls/ca.crt
            {{- end }}
            - --read-tokens=/etc/vernier/read-tokens/tokens
            - --write-tokens=/etc/vernier/write-tokens/tokens
            - --log-format={{ $server.logFormat }}
            - --log-level={{ $server.logLevel }}
            - --drain-delay={{ $drainSeconds }}
            - --grace={{ int $server.graceSeconds }}
            {{- range $values.args }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- /* For `kubectl exec POD -- vernier ...`. */}}
            {{- include "vernier.callerEnv" (list $ (ternary "read-tokens" "write-tokens" $reader)) | nindent 12 }}
            {{- if not $values.gpus }}{{ include "vernier.noGpuEnv" $ | nindent 12 }}{{ end }}
            {{- with $server.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: grpc, containerPort: 7450}
            - {name: http, containerPort: 7451}
          {{- /* Only readiness waits for the sets, so a long load is never taken for a hang. */}}
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 3
          {{- $resources := $values.resources | default dict }}
          {{- if $values.gpus }}
          {{- $resources = merge (dict "limits" (dict $server.gpuResource $values.gpus)) $resources }}
          {{- end }}
          resources: {{- toYaml $resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/vernier, readOnly: {{ $reader }}}
            - {name: tmp, mountPath: /tmp}
            {{- include "vernier.secretMounts" $secrets | trim | nindent 12 }}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ include "vernier.claim" $ | quote }}
            readOnly: {{ $reader }}
        - {name: tmp, emptyDir: {}}
        {{- range $secrets }}
        {{- include "vernier.secretVolume" (list $ .) | nindent 8 }}
        {{- end }}
{{- end }}

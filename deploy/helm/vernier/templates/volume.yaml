{{- $storage := .Values.storage }}
{{- $readers := include "vernier.hasReaders" . }}
{{- $claim := include "vernier.claim" . }}
{{- /* A claim's modes cannot change, so one that exists keeps its own. */}}
{{- $present := lookup "v1" "PersistentVolumeClaim" .Release.Namespace $claim }}
{{- $default := $storage.accessMode | default (empty $readers | ternary "ReadWriteOnce" "ReadWriteMany") }}
{{- $modes := dig "spec" "accessModes" (list $default) $present }}
{{- if and $readers (not (has "ReadWriteMany" $modes)) }}
{{- fail (printf "Readers need a ReadWriteMany volume, and the claim %s is %s. Copy the data to such a claim, and name it in storage.existingClaim." $claim (join ", " $modes)) }}
{{- end }}
{{- if not $storage.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "vernier.metadata" (list . "data") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: {{ $storage.accessMode | empty | ternary $modes (list $default) | toJson }}
  {{- with $storage.className | default (dig "spec" "storageClassName" "" $present) }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote $storage.size }}
{{- end }}

{{- with $patch := .Values.patch }}
{{- if .name }}
{{- $sidecar := $.Values.sidecar }}
{{- $drain := int $sidecar.drainSeconds }}
{{- $card := include "a2a.sidecar.card" $ }}
{{- range .visibleTo }}{{ $card = print $card ";visible-to=" . }}{{ end }}
{{- $args := concat (include "a2a.sidecar.args" $ | fromYamlArray) (list $card (print "--public-url=" (include "a2a.sidecar.publicURL" $))) }}
{{- $resources := ternary $sidecar.resourcesWithModel $sidecar.resources (toJson $args | contains "\"--model=") }}
# A strategic merge patch, for `kubectl patch` or Kustomize.
apiVersion: apps/v1
kind: {{ .kind }}
metadata:
  name: {{ quote .name }}
spec:
  template:
    metadata:
      labels:
        {{ include "a2a.member" $ }}
    spec:
      terminationGracePeriodSeconds: {{ add .graceSeconds $drain }}
      containers:
        - name: {{ required "patch.container is not set: name the agent's container" .container | quote }}
          lifecycle: {preStop: {sleep: {seconds: {{ $drain }}}}}
      initContainers:
        - {{ include "a2a.sidecar.container" (dict "root" $ "args" $args "port" (int .port) "drain" (printf "%ds" $drain) "resources" $resources) | indent 10 | trim }}
      volumes: {{- include "a2a.sidecar.volumes" $ | nindent 8 }}
{{- end }}
{{- end }}

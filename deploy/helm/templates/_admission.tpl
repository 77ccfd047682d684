{{/* What the admission policies share. Their expressions are in CEL. */}}

{{/* Not empty if the policies are wanted. */}}
{{- define "a2a.injects" -}}
{{ if and .Values.sidecar.inject (not .Values.patch.name) }}true{{ end }}
{{- end }}

{{/* Writes a value as a CEL expression. A string that starts with "cel:" is one already. */}}
{{- define "a2a.cel" -}}
{{- $parts := list }}
{{- if kindIs "map" . }}
  {{- range $key, $value := . }}{{ $parts = append $parts (printf "%q: dyn(%s)" $key (include "a2a.cel" $value)) }}{{ end }}
  {{- printf "{%s}" (join ", " $parts) }}
{{- else if kindIs "slice" . }}
  {{- range . }}{{ $parts = append $parts (printf "dyn(%s)" (include "a2a.cel" .)) }}{{ end }}
  {{- printf "[%s]" (join ", " $parts) }}
{{- else if hasPrefix "cel:" (toString .) }}
  {{- trimPrefix "cel:" . }}
{{- else }}
  {{- toJson . }}
{{- end }}
{{- end }}

{{/* The pod, or the template of the workload, that is being admitted. */}}
{{- define "a2a.admission.pod" -}}
(request.kind.kind == "Pod" ? dyn(object) : request.kind.kind == "CronJob" ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template)
{{- end }}

{{/*
Matches pods, and the workloads that make them, so that `kubectl apply` shows the message and not
only a controller's events. It passes over all that have none of our annotations, and over an
update that leaves the template alone, such as scaling or the removal of a finalizer.
*/}}
{{- define "a2a.admission.podsAndWorkloads" -}}
matchConstraints:
  namespaceSelector: {{ toJson .Values.sidecar.namespaceSelector }}
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], operations: [CREATE, UPDATE]}
    - {apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE]}
matchConditions:
  - name: annotated
    expression: >-
      {{ include "a2a.admission.pod" . }}.?metadata.?annotations.orValue({}).exists(key, key.startsWith("a2a-node/"))
  - name: changed
    expression: >-
      oldObject == null || {{ include "a2a.admission.pod" . }} != {{ include "a2a.admission.pod" . | replace "object" "oldObject" }}
{{- end }}

{{/* Reads the annotations. "problems" lists what is wrong with them, in words for their author. */}}
{{- define "a2a.admission.variables" -}}
{{- $keys := list "a2a-node/inject" "a2a-node/port" "a2a-node/card" "a2a-node/public-url" "a2a-node/weight" "a2a-node/visible-to" "a2a-node/drain-seconds" "a2a-node/flags" }}
{{- $flags := list }}
{{- range $flag, $pattern := .Values.sidecar.podFlags }}{{ $flags = append $flags (printf "%s=(%s)" $flag $pattern) }}{{ end }}
{{- $accounts := list }}
{{- range .Values.allow }}{{ $accounts = append $accounts (splitList "=" . | first | regexQuoteMeta | replace `\*` "[^/]+") }}{{ end -}}
- name: pod
  expression: >-
    {{ include "a2a.admission.pod" . }}
- name: annotations
  expression: variables.pod.metadata.annotations
- name: inject
  expression: variables.annotations[?"a2a-node/inject"].orValue("")
- name: declaredPorts
  expression: >-
    variables.pod.spec.containers.filter(c, has(c.ports)).map(c, c.ports.filter(p, p.?protocol.orValue("TCP") == "TCP"))
- name: agentPorts
  expression: >-
    (variables.declaredPorts.map(ports, ports.filter(p, p.?name.orValue("") == "a2a")) + variables.declaredPorts).filter(ports, size(ports) > 0)
- name: port
  expression: >-
    variables.annotations[?"a2a-node/port"].orValue(size(variables.agentPorts) > 0 ? string(variables.agentPorts[0][0].containerPort) : "")
- name: card
  expression: variables.annotations[?"a2a-node/card"].orValue("/")
- name: publishes
  expression: variables.card != "none"
- name: publicURL
  expression: >-
    variables.annotations[?"a2a-node/public-url"].orValue({{ include "a2a.sidecar.publicURL" . | toJson }})
- name: weight
  expression: variables.annotations[?"a2a-node/weight"].orValue("100")
- name: visibleTo
  expression: >-
    string(variables.annotations[?"a2a-node/visible-to"].orValue("")).findAll("[^\\s,]+")
- name: drain
  expression: variables.annotations[?"a2a-node/drain-seconds"].orValue("{{ int .Values.sidecar.drainSeconds }}")
- name: flags
  expression: >-
    string(variables.annotations[?"a2a-node/flags"].orValue("")).findAll("\\S+")
- name: account
  expression: request.namespace + "/" + variables.pod.spec.?serviceAccountName.orValue("default")
- name: problems
  expression: >-
    variables.inject == "false" ? [] : (
      variables.annotations.filter(key, key.startsWith("a2a-node/") && !(key in {{ toJson $keys }}))
        .map(key, "the annotation " + key + " is unknown: use one of {{ join ", " $keys }}") +
      variables.flags.filter(flag, !flag.matches({{ printf "^--(%s)$" (join "|" $flags) | toJson }}))
        .map(flag, "a2a-node/flags has " + flag + ": write --FLAG=VALUE, with a valid value for one of {{ keys .Values.sidecar.podFlags | sortAlpha | join ", " }}") +
      [
        variables.inject == "true" ? "" :
          "a2a-node/inject must be \"true\" or \"false\"",
        variables.port != "" || !variables.publishes ? "" :
          "no container declares a port: name the agent's in a2a-node/port, or set a2a-node/card to none if the pod only calls agents",
        variables.port == "" || variables.port.matches("^[1-9][0-9]{0,4}$") && int(variables.port) <= 65535 ? "" :
          "a2a-node/port must be a number from 1 to 65535",
        !variables.port.matches("^742[012]$") && variables.declaredPorts.all(ports, ports.all(p, !(p.containerPort in [7420, 7421, 7422]))) ? "" :
          "the sidecar needs the ports 7420 to 7422: move the agent to another",
        variables.card.matches("^(none|/[\\w.~/?=&:+-]*)$") ? "" :
          "a2a-node/card must be a path on the agent's port, such as /a2a/card.json, or none",
        variables.publicURL == "none" || variables.publicURL.matches({{ include "a2a.sidecar.urlPattern" . | toJson }}) ? "" :
          "a2a-node/public-url must be an http or https URL with no query, or none, and may use only $(POD_IP), $(POD_NAME), $(POD_NAMESPACE) and $(AGENT_PORT)",
        variables.weight.matches("^(0|[1-9][0-9]{0,3}|10000)$") ? "" :
          "a2a-node/weight must be a number from 0 to 10000",
        !("a2a-node/visible-to" in variables.annotations) ||
          size(variables.visibleTo) > 0 && variables.visibleTo.all(name, name.matches("^[a-z0-9]([a-z0-9-]*[a-z0-9])?$")) ? "" :
          "a2a-node/visible-to must be one or more namespaces of the fleet, in lower case, between spaces or commas",
        variables.drain.matches("^[1-9][0-9]{0,3}$") ? "" :
          "a2a-node/drain-seconds must be a number from 1 to 9999",
        variables.publishes || !variables.flags.exists(flag, flag.startsWith("--health=")) ? "" :
          "a2a-node/flags has --health, and a2a-node/card is none: leave one out",
        !variables.pod.spec.?hostNetwork.orValue(false) ? "" :
          "with hostNetwork the sidecar would serve the whole machine: run a node there by other means",
        variables.account.matches({{ printf "^(%s)$" (join "|" $accounts) | toJson }}) ? "" :
          "the service account " + variables.account + " may not enrol: add it to allow, in the values of the Helm release {{ .Release.Namespace }}/{{ .Release.Name }}"
      ].filter(problem, problem != ""))
{{- end }}

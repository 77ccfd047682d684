{{- if include "a2a.injects" . }}
{{- $api := "" }}
{{- range list "admissionregistration.k8s.io/v1beta1" "admissionregistration.k8s.io/v1" }}
{{- if $.Capabilities.APIVersions.Has (print . "/MutatingAdmissionPolicy") }}{{ $api = . }}{{ end }}
{{- end }}
{{- if not $api }}
{{- fail `this cluster has no MutatingAdmissionPolicy, with which the chart adds sidecars
  Kubernetes 1.36 has it; 1.34 and 1.35 need --feature-gates=MutatingAdmissionPolicy=true and --runtime-config=admissionregistration.k8s.io/v1beta1=true on the API server
  otherwise set sidecar.inject=false, and patch each workload as docs/kubernetes.md shows
  for "helm template", add --api-versions admissionregistration.k8s.io/v1/MutatingAdmissionPolicy` }}
{{- end }}
{{- $name := print (include "a2a.qualified" .) "-sidecar" }}
{{- $container := include "a2a.sidecar.container" (dict "root" . "args" "cel:variables.args" "port" "cel:variables.port" "drain" "cel:variables.drain + 's'" "resources" "cel:variables.resources") | fromYaml }}
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{ include "a2a.labels" . }}
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector: {{ toJson .Values.sidecar.namespaceSelector }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  matchConditions:
    - name: asked
      expression: object.metadata.?annotations[?"a2a-node/inject"].orValue("") == "true"
    - name: not-yet-added
      expression: '!object.spec.?initContainers.orValue([]).exists(c, c.name == "a2a-node")'
  variables:
    {{- include "a2a.admission.variables" . | nindent 4 }}
    - name: args
      expression: >-
        {{ include "a2a.sidecar.args" . | fromYamlArray | toJson }} +
        (variables.publishes ? ["{{ include "a2a.sidecar.card" . }}" + (variables.card == "/" ? "" : variables.card) +
          variables.visibleTo.map(name, ";visible-to=" + name).join("")] : []) +
        (variables.publishes && variables.publicURL != "none" ? ["--public-url=" + variables.publicURL] : []) +
        ("a2a-node/weight" in variables.annotations ? ["--weight=" + variables.weight] : []) +
        variables.flags
    - name: resources
      expression: >-
        variables.args.exists(arg, arg.startsWith("--model=")) ?
          dyn({{ include "a2a.cel" .Values.sidecar.resourcesWithModel }}) :
          dyn({{ include "a2a.cel" .Values.sidecar.resources }})
    # It goes last, so that a mesh's proxy starts before it and stops after it.
    - name: sidecar
      expression: >-
        "/spec/initContainers/" + string(size(object.spec.?initContainers.orValue([])))
  mutations:
    # A mutating policy cannot word a refusal, so it leaves a pod with problems to the validating one.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          size(variables.problems) > 0 ? [] :
            (has(object.metadata.labels) ? [] : [JSONPatch{op: "add", path: "/metadata/labels", value: {}}]) +
            (has(object.spec.initContainers) ? [] : [JSONPatch{op: "add", path: "/spec/initContainers", value: []}]) +
            (has(object.spec.volumes) ? [] : [JSONPatch{op: "add", path: "/spec/volumes", value: []}]) +
            [
              {{- range $key, $value := include "a2a.member" . | fromYaml }}
              JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey({{ quote $key }}), value: {{ quote $value }}},
              {{- end }}
              {{- range include "a2a.sidecar.volumes" . | fromYamlArray }}
              JSONPatch{op: "add", path: "/spec/volumes/-", value: {{ include "a2a.cel" . }}},
              {{- end }}
              JSONPatch{op: "add", path: variables.sidecar, value: {{ include "a2a.cel" $container }}}
            ] +
            // The kubelet would not start it as the root user that it inherits.
            (object.spec.?securityContext.?runAsUser.orValue(1) != 0 ? [] :
              [JSONPatch{op: "add", path: variables.sidecar + "/securityContext/runAsUser", value: 65532}]) +
            // The agent keeps all of its own grace period, after the drain.
            (variables.publishes ?
              [JSONPatch{op: "add", path: "/spec/terminationGracePeriodSeconds", value: object.spec.terminationGracePeriodSeconds + int(variables.drain)}] :
              [JSONPatch{op: "remove", path: variables.sidecar + "/lifecycle"}])
    # Each container sleeps through the drain, unless its own hook sleeps longer or does something else.
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          size(variables.problems) > 0 || !variables.publishes ? Object{} : Object{spec: Object.spec{containers:
            object.spec.containers
              .filter(c, !c.?lifecycle.?preStop.hasValue() || has(c.lifecycle.preStop.sleep) && c.lifecycle.preStop.sleep.seconds < int(variables.drain))
              .map(c, Object.spec.containers{name: c.name, lifecycle: Object.spec.containers.lifecycle{
                preStop: Object.spec.containers.lifecycle.preStop{sleep: Object.spec.containers.lifecycle.preStop.sleep{seconds: int(variables.drain)}}}})}}
---
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{ include "a2a.labels" . }}
spec:
  policyName: {{ $name }}
{{- end }}

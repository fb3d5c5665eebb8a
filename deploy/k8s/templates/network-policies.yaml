{{- define "controlfeed.peer" -}}
- podSelector:
    matchLabels:
      {{- include "controlfeed.selector" . | nindent 6 }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $components := include "controlfeed.components" . | fromYaml }}
{{- $workloads := include "controlfeed.workloads" . | fromYaml }}
{{- $servers := include "controlfeed.servers" . | fromYaml }}

{{- /* Who calls whom. Each call is allowed at both of its ends, and nothing else is. */}}
{{- $calls := dict }}
{{- range $name, $component := $components }}
{{- $used := include "controlfeed.serversOf" (dict "root" $ "name" $name) | fromJson }}
{{- $_ := set $calls $name (keys $used ($component.calls | default dict) | sortAlpha) }}
{{- end }}
{{- $pods := merge (dict) $components $servers }}

{{- range $name, $pod := $pods }}
{{- $this := dict "root" $ "name" $name }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "controlfeed.metadata" $this | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "controlfeed.selector" $this | nindent 6 }}
  policyTypes: [Ingress, Egress]

  {{- $peers := list }}
  {{- range $caller, $callees := $calls }}
  {{- if has $name $callees }}
  {{- $peers = concat $peers (include "controlfeed.peer" (dict "root" $ "name" $caller) | fromYamlArray) }}
  {{- end }}
  {{- end }}
  {{- if hasKey $workloads $name }}
  {{- $peers = concat $peers $policy.clients $policy.scrapers }}
  {{- end }}
  {{- /* A rule with an empty `from` would let everyone in. */}}
  {{- with $peers }}
  ingress:
    - ports:
        - {protocol: TCP, port: {{ $pod.port }}}
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}

  {{- with get $calls $name }}
  egress:
    # At any address, since a cluster's resolver may be a cache on the node.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
    {{- range $callee := . }}
    {{- if eq $callee "external" }}
    {{- toYaml $policy.externalEgress | nindent 4 }}
    {{- else if eq $callee "external-lake" }}
    {{- toYaml $policy.lakeEgress | nindent 4 }}
    {{- else }}
    - ports:
        - {protocol: TCP, port: {{ (get $pods $callee).port }}}
      to:
        {{- include "controlfeed.peer" (dict "root" $ "name" $callee) | nindent 8 }}
    {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

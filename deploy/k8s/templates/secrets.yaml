{{- /*
Each value is generated once, and afterwards read back from the cluster. The Secrets outlive an
uninstall, as the volumes do: a database keeps the passwords that it was first given.
*/}}
{{- if not .Values.tokens.existingSecret }}
{{- $known := (lookup "v1" "Secret" .Release.Namespace (include "controlfeed.tokensSecret" .)).data | default dict }}
{{- $tokens := list }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "controlfeed.metadata" (dict "root" . "name" "tokens") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
data:
  {{- range $role := list "read" "write" "reconciler" "operator" }}
  {{- $secret := get $known $role | b64dec | default (randAlphaNum 40) }}
  {{- $tokens = append $tokens (printf "%s:%s:%s" $role $role $secret) }}
  {{ $role }}: {{ b64enc $secret | quote }}
  {{- end }}
  auth-tokens: {{ get $known "auth-tokens" | default (join "," $tokens | b64enc) | quote }}
{{- end }}

{{- $servers := include "controlfeed.servers" . | fromYaml }}
{{- if and $servers (not .Values.servers.existingSecret) }}
{{- /* The keys of a server that is turned off stay, since its volume does. */}}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "controlfeed.serversSecret" .)).data | default dict }}
{{- range $server := $servers }}
{{- range $key := $server.secrets }}
{{- $_ := set $data $key (get $data $key | default (randAlphaNum 40 | b64enc)) }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "controlfeed.metadata" (dict "root" . "name" "servers") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}

{{/* Starts every object's name. A CronJob's has at most 52 characters, and a Service's is a DNS label. */}}
{{- define "controlfeed.fullname" -}}
{{- $name := contains "controlfeed" .Release.Name | ternary .Release.Name (printf "%s-controlfeed" .Release.Name) -}}
{{- if regexMatch "^[a-z][a-z0-9-]{0,35}$" $name -}}
{{ $name }}
{{- else -}}
controlfeed-{{ sha256sum .Release.Name | trunc 10 }}
{{- end -}}
{{- end }}

{{/* These four take root, and the name of a component or a server. */}}
{{- define "controlfeed.name" -}}
{{ include "controlfeed.fullname" .root }}-{{ .name }}
{{- end }}

{{- define "controlfeed.host" -}}
{{ include "controlfeed.name" . }}.{{ .root.Release.Namespace }}.svc
{{- end }}

{{- define "controlfeed.selector" -}}
app.kubernetes.io/name: controlfeed
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "controlfeed.labels" -}}
{{ include "controlfeed.selector" . }}
app.kubernetes.io/version: {{ quote .root.Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_" | quote }}
{{- end }}

{{/* Takes root and name, and `as` if the object is not named after its component. */}}
{{- define "controlfeed.metadata" -}}
name: {{ include "controlfeed.name" (dict "root" .root "name" (.as | default .name)) }}
namespace: {{ quote .root.Release.Namespace }}
labels:
  {{- include "controlfeed.labels" . | nindent 2 }}
{{- end }}

{{/* Neither part can hold an underscore, so no two releases in a cluster get the same one. */}}
{{- define "controlfeed.natsNamespace" -}}
{{- $name := printf "%s_%s" .Release.Namespace .Release.Name -}}
{{- if .Values.nats.namespace -}}
{{ .Values.nats.namespace }}
{{- else if regexMatch "^[a-z0-9_-]{1,63}$" $name -}}
{{ $name }}
{{- else -}}
{{ trunc 44 .Release.Namespace }}__{{ sha256sum $name | trunc 16 }}
{{- end -}}
{{- end }}

{{- define "controlfeed.tokensSecret" -}}
{{ .Values.tokens.existingSecret | default (printf "%s-tokens" (include "controlfeed.fullname" .)) }}
{{- end }}

{{- define "controlfeed.serversSecret" -}}
{{ .Values.servers.existingSecret | default (printf "%s-servers" (include "controlfeed.fullname" .)) }}
{{- end }}

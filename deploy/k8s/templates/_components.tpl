{{/*
What each controlfeed container runs and needs. Its environment, Services and network policy all
follow from its entry. A new one needs an entry here, and one under `workloads` or `jobs` in the
values and their schema. Each of the user's own sources adds one for its publisher.

  args        The command's arguments.
  port        What it listens on.
  urlSetting  The setting by which others find it.
  sources     Whose databases it opens, and `login` says as whom.
  module      Whether it loads the user's module of sources.
  nats        Whether it connects to NATS.
  lake        As whom it opens the lake: `writer` or `reader`.
  token       The key of its CONTROLFEED_TOKEN.
  calls       The services that it calls: their `ready` copies, or `all` of them.

Gateways are called ready or not, since a halt must work while a feed is down. The console calls
everything that way, since a service that is not ready is the one that can say why.
*/}}
{{- define "controlfeed.components" -}}
{{- $sources := include "controlfeed.databases" . | fromJson | keys | sortAlpha | toJson -}}
{{- $own := include "controlfeed.ownSources" . | fromJsonArray -}}
{{- $feeds := dict "account" "ready" "refdata" "ready" "subscriber" "all" -}}
{{- $everything := dict "account" "all" "refdata" "all" "subscriber" "all" -}}
{{- range $own -}}
  {{- $_ := set $feeds .component "ready" -}}
  {{- $_ = set $everything .component "all" -}}
{{- end -}}
account:
  args: [serve, account]
  port: 18088
  urlSetting: ACCOUNT_SERVICE_URL
  sources: [account]
  login: writer
  nats: true
refdata:
  args: [serve, refdata]
  port: 18085
  urlSetting: REFERENCE_DATA_URL
  sources: [security]
  login: writer
  nats: true
{{- range $own }}
{{ .component }}:
  args: [serve, {{ quote .name }}]
  port: 18130
  urlSetting: {{ quote .serviceUrlSetting }}
  sources: [{{ quote .name }}]
  login: writer
  nats: true
  module: true
{{- end }}
subscriber:
  args: [serve, subscriber]
  port: 18110
  urlSetting: SUBSCRIBER_URL
  sources: [risk]
  login: writer
  nats: true
  token: read
  module: true
  calls: {{ toJson $feeds }}
{{- if ne .Values.lake.storage "none" }}
lake-writer:
  args: [serve, lake-writer]
  port: 18120
  nats: true
  lake: writer
  token: read
  module: true
  calls: {{ toJson $feeds }}
{{- end }}
console:
  args: [serve, console]
  port: 18100
  token: read
  module: true
  calls: {{ toJson $everything }}
migrate:
  args: [migrate{{ with .Values.databases.reader }}, --grant-reader, {{ quote . }}{{ end }}]
  sources: {{ $sources }}
  login: owner
  module: true
{{- range $name := list "reconciler" "reconciler-full" }}
{{ $name }}:
  args:
    - reconcile
    - --findings-ok
    {{- if eq $name "reconciler-full" }}
    - --full
    {{- end }}
    {{- if (get $.Values.jobs $name).repairTables }}
    - --repair-tables
    {{- end }}
  sources: {{ $sources }}
  login: reader
  nats: true
  lake: reader
  token: reconciler
  module: true
  calls: {{ toJson $feeds }}
{{- end }}
test:
  args: [canary]
  token: write
  calls: {refdata: ready, subscriber: ready}
{{- end }}

{{/* The values of the workloads that run. */}}
{{- define "controlfeed.workloads" -}}
{{- $components := include "controlfeed.components" . | fromYaml -}}
{{- range $name, $values := .Values.workloads }}
{{- if hasKey $components $name }}
{{ $name }}: {{ toJson $values }}
{{- end }}
{{- end }}
{{- range include "controlfeed.ownSources" . | fromJsonArray }}
{{ .component }}: {{ toJson . }}
{{- end }}
{{- end }}

{{/*
The servers that a component uses, as JSON keys: `external`, `external-lake`, or bundled ones.
Takes root and name.
*/}}
{{- define "controlfeed.serversOf" -}}
{{- $component := get (include "controlfeed.components" .root | fromYaml) .name -}}
{{- $databases := include "controlfeed.databases" .root | fromJson -}}
{{- $used := dict -}}
{{- range $component.sources -}}
  {{- $_ := set $used (get $databases .).place true -}}
{{- end -}}
{{- if $component.nats -}}
  {{- $_ := set $used (eq .root.Values.nats.server "bundled" | ternary "nats" "external") true -}}
{{- end -}}
{{- if and $component.lake (ne .root.Values.lake.storage "none") -}}
  {{- $_ := set $used (eq .root.Values.lake.storage "bundled" | ternary "seaweedfs" "external-lake") true -}}
{{- end -}}
{{- toJson $used -}}
{{- end }}

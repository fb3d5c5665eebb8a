{{/* Takes a list: the variable, the Secret and its key. */}}
{{- define "controlfeed.fromSecret" }}
- name: {{ index . 0 | quote }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}
{{- end }}

{{/* A quantity such as 1.5Gi, in MiB. */}}
{{- define "controlfeed.megabytes" -}}
{{- $units := dict "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[a-zA-Z]+$" . -}}
{{- divf (trimSuffix $unit . | mulf (get $units $unit)) 1048576 -}}
{{- end }}

{{/*
Node's heap for a container's memory limit. Left alone it takes about half, and 4 GB at most. This is three
quarters of what remains after 64 MiB: the rest is for buffers, code and the young generation.
*/}}
{{- define "controlfeed.heapMegabytes" -}}
{{- subf (include "controlfeed.megabytes" .) 64 | mulf 0.75 | int | max 32 -}}
{{- end }}

{{/* A component's environment. Takes root, name, and its `values`. */}}
{{- define "controlfeed.environment" -}}
{{- $root := .root -}}
{{- $components := include "controlfeed.components" $root | fromYaml -}}
{{- $component := get $components .name -}}

{{- $settings := deepCopy $root.Values.settings -}}
{{- range $name, $value := .values.settings }}{{ $_ := set $settings $name $value }}{{ end -}}
{{- with dig "resources" "limits" "memory" "" .values -}}
{{- /* The user's own options come last, and so win. */ -}}
{{- $heap := printf "--max-old-space-size=%s" (include "controlfeed.heapMegabytes" .) -}}
{{- $_ := set $settings "NODE_OPTIONS" (print $heap " " ($settings.NODE_OPTIONS | default "") | trim) -}}
{{- end -}}
{{- range $name, $value := $settings }}
- name: {{ $name }}
  {{- /* A large number would otherwise be printed as 1e+06. */}}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}

{{- with $component.port }}
- name: PORT
  value: {{ quote . }}
{{- end }}

{{- if eq .name "console" }}
- name: CONTROLFEED_RUN_BY
  value: helm:{{ $root.Release.Namespace }}/{{ $root.Release.Name }}/{{ include "controlfeed.fullname" $root }}
{{- end }}

{{- range $setting, $key := include "controlfeed.tokenKeys" $component | fromJson }}
- name: {{ $setting }}
  value: {{ include "controlfeed.tokensFolder" $root }}/{{ $key }}
{{- end }}

{{- if include "controlfeed.cacheVolume" . }}
- name: REPLICA_CACHE_DIR
  value: {{ include "controlfeed.cacheFolder" $root }}
{{- end }}

{{- if and $component.module $root.Values.ownSources.list }}
- name: CONTROLFEED_SOURCES
  value: {{ include "controlfeed.modulePaths" $root | quote }}
{{- end }}

{{- $builtIns := include "controlfeed.builtIns" $root | fromJsonArray }}
{{- if lt (len $builtIns) 3 }}
- name: CONTROLFEED_BUILT_INS
  value: {{ join "," $builtIns | default "none" | quote }}
{{- end }}

{{- range $name, $copies := $component.calls }}
{{- $callee := get $components $name }}
{{- $service := eq $copies "all" | ternary (printf "%s-all" $name) $name }}
{{- range $setting, $path := $callee.urls }}
- name: {{ quote $setting }}
  value: http://{{ include "controlfeed.host" (dict "root" $root "name" $service) }}:{{ $callee.port }}{{ $path }}
{{- end }}
{{- end }}

{{- if $component.nats }}{{ include "controlfeed.natsEnvironment" $root }}{{ end }}

{{- with $component.lake }}{{ include "controlfeed.lakeEnvironment" (dict "root" $root "login" .) }}{{ end }}

{{- $databases := include "controlfeed.databases" $root | fromJson }}
{{- $opened := list }}
{{- range $component.sources }}{{ $opened = append $opened (get $databases .) }}{{ end }}
{{- range uniq $opened }}
{{- include "controlfeed.databaseEnvironment" (dict "root" $root "database" . "login" $component.login) }}
{{- end }}

{{- if eq ($component.login | default "") "writer" }}
- name: MIGRATE_ON_START
  value: {{ not $root.Values.databases.separateOwner | quote }}
{{- end }}
{{- end }}

{{- define "controlfeed.natsEnvironment" }}
- name: CONTROLFEED_NAMESPACE
  value: {{ include "controlfeed.natsNamespace" . | quote }}
- name: NATS_STREAM_REPLICAS
  value: {{ quote .Values.nats.streamReplicas }}
{{- if eq .Values.nats.server "bundled" }}
- name: NATS_ADDRESS
  value: nats://{{ include "controlfeed.host" (dict "root" . "name" "nats") }}:4222
{{- include "controlfeed.fromSecret" (list "NATS_TOKEN" (include "controlfeed.serversSecret" .) "nats-token") }}
{{- else }}
{{- $secret := .Values.nats.existingSecret }}
{{- include "controlfeed.fromSecret" (list "NATS_ADDRESS" $secret "address") }}
{{- range list "user" "password" "token" "creds" }}
- name: NATS_{{ upper . }}
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}, optional: true}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes root and login. */}}
{{- define "controlfeed.lakeEnvironment" }}
{{- $lake := .root.Values.lake }}
{{- if eq $lake.storage "none" }}
{{- /* Left unset, the findings of a lake that was turned off would stay open for ever. */}}
- name: LAKE_URL
  value: none
{{- else }}
- name: LAKE_COMMIT_INTERVAL_MS
  value: {{ int $lake.commitIntervalMs | quote }}
{{- /* A pod whose own identity is missing must fail, and not act as its node. */}}
- name: AWS_EC2_METADATA_DISABLED
  value: "true"
{{- if eq $lake.storage "bundled" }}
{{- $server := (include "controlfeed.servers" .root | fromYaml).seaweedfs }}
- name: LAKE_URL
  value: s3://lake
- name: AWS_ENDPOINT_URL
  value: http://{{ include "controlfeed.host" (dict "root" .root "name" "seaweedfs") }}:{{ $server.port }}
- name: AWS_ACCESS_KEY_ID
  value: lake-{{ .login }}
{{- include "controlfeed.fromSecret" (list "AWS_SECRET_ACCESS_KEY" (include "controlfeed.serversSecret" .root) (printf "seaweedfs-%s" .login)) }}
{{- else }}
{{- include "controlfeed.fromSecret" (list "LAKE_URL" $lake.existingSecret "location") }}
{{- range $variable, $key := dict "AWS_ENDPOINT_URL" "endpoint" "AWS_REGION" "region" }}
- name: {{ $variable }}
  valueFrom:
    secretKeyRef: {name: {{ quote $lake.existingSecret }}, key: {{ $key }}, optional: true}
{{- end }}
{{- if not (get $lake.serviceAccounts .login) }}
{{- include "controlfeed.fromSecret" (list "AWS_ACCESS_KEY_ID" $lake.existingSecret (printf "%s-key-id" .login)) }}
{{- include "controlfeed.fromSecret" (list "AWS_SECRET_ACCESS_KEY" $lake.existingSecret (printf "%s-key" .login)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes root, database and login. */}}
{{- define "controlfeed.databaseEnvironment" }}
{{- $databases := .root.Values.databases }}
{{- $setting := .database.setting }}
{{- $name := .database.place }}
{{- if eq $name "external" }}
{{- $keys := dict "writer" "url" "reader" "reader-url" "owner" (ternary "owner-url" "url" $databases.separateOwner) }}
{{- include "controlfeed.fromSecret" (list $setting $databases.existingSecret (printf "%s-%s" .database.key (get $keys .login))) }}
{{- else }}
{{- $server := get (include "controlfeed.servers" .root | fromYaml) $name }}
{{- $login := eq .login "reader" | ternary "reader" "owner" }}
{{- $password := printf "%s_PASSWORD" (trimSuffix "_URL" $setting) }}
{{- /* The kubelet expands $(NAME) only from variables that come before it. */}}
{{- include "controlfeed.fromSecret" (list $password (include "controlfeed.serversSecret" .root) (printf "%s-%s" $name $login)) }}
- name: {{ quote $setting }}
  value: {{ $server.scheme }}://feed_{{ $login }}:$({{ $password }})@{{ include "controlfeed.host" (dict "root" .root "name" $name) }}:{{ $server.port }}/feeds
{{- end }}
{{- end }}

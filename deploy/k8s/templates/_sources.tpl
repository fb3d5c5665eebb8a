{{/*
Names the publisher of one of the user's sources. Takes the source's name.

A Service's name leaves 22 characters for it, must end in a letter or digit, and must not be that of
another's `-all` twin.
*/}}
{{- define "controlfeed.publisherOf" -}}
{{- $name := replace "_" "-" . -}}
{{- if or (gt (len $name) 15) (regexMatch "-(all)?$" $name) -}}
source-{{ trunc 8 $name | trimAll "-" }}-{{ sha256sum . | trunc 6 }}
{{- else -}}
source-{{ $name }}
{{- end -}}
{{- end }}

{{/* The user's sources, as a JSON array, each with its defaults and its `component`. */}}
{{- define "controlfeed.ownSources" -}}
{{- $sources := list -}}
{{- range .Values.ownSources.list -}}
  {{- $source := dict
    "component" (include "controlfeed.publisherOf" .name)
    "databaseUrlSetting" (printf "%s_DATABASE_URL" (upper .name))
    "serviceUrlSetting" (printf "%s_URL" (upper .name)) -}}
  {{- $sources = append $sources (mergeOverwrite $source (deepCopy $.Values.ownSources.defaults) (deepCopy .)) -}}
{{- end -}}
{{- toJson $sources -}}
{{- end }}

{{/*
Each source's database, as JSON. Sources that name one setting share the first one's.

  setting  The variable that has its URL.
  place    `external`, or a bundled server.
  key      Starts its keys in the Secret of external databases.
*/}}
{{- define "controlfeed.databases" -}}
{{- $databases := dict -}}
{{- $bySetting := dict -}}
{{- range $name, $setting := dict "account" "ACCOUNT_DATABASE_URL" "security" "REFDATA_DATABASE_URL" "risk" "RISK_DATABASE_URL" -}}
  {{- $database := dict "setting" $setting "place" (get $.Values.databases.sources $name) "key" $name -}}
  {{- $_ := set $bySetting $setting $database -}}
  {{- $_ = set $databases $name $database -}}
{{- end -}}
{{- range include "controlfeed.ownSources" . | fromJsonArray -}}
  {{- $database := get $bySetting .databaseUrlSetting | default (dict "setting" .databaseUrlSetting "place" .database "key" .name) -}}
  {{- $_ := set $bySetting .databaseUrlSetting $database -}}
  {{- $_ = set $databases .name $database -}}
{{- end -}}
{{- toJson $databases -}}
{{- end }}

{{/* Where the databases are, as a JSON array. */}}
{{- define "controlfeed.databasePlaces" -}}
{{- $places := list -}}
{{- range include "controlfeed.databases" . | fromJson }}{{ $places = append $places .place }}{{ end -}}
{{- uniq $places | toJson -}}
{{- end }}

{{/* Inside the image's own package, so that Node resolves `controlfeed` to that package. */}}
{{- define "controlfeed.moduleFolder" -}}
/app/sources
{{- end }}

{{/*
The module's ConfigMap is named after its text. A change therefore replaces every pod that loads it,
and a container that restarts meanwhile does not meet a source that its settings lack.
*/}}
{{- define "controlfeed.moduleSuffix" -}}
sources-{{ sha256sum .Values.ownSources.module | trunc 10 }}
{{- end }}

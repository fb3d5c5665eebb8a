{{- /* Rules that span several values, which the schema could refuse but not explain. */ -}}
{{- $places := values .Values.databases.sources -}}
{{- $externalNats := eq .Values.nats.server "external" -}}

{{- if and $externalNats (not .Values.nats.existingSecret) -}}
{{- fail "nats.existingSecret must name the Secret with the external server's address. Or start from values-staging.yaml, which brings its own servers." -}}
{{- end -}}

{{- if and (has "external" $places) (not .Values.databases.existingSecret) -}}
{{- fail "databases.existingSecret must name the Secret with the external databases' URLs." -}}
{{- end -}}

{{- if and (not $externalNats) (gt (int .Values.nats.streamReplicas) 1) -}}
{{- fail "nats.streamReplicas must be 1 with the bundled server, which is one node." -}}
{{- end -}}

{{- if and (without $places "external") (ne .Values.databases.reader "feed_reader") -}}
{{- fail "databases.reader must be feed_reader with a bundled database, which has no other reader." -}}
{{- end -}}

{{- if and .Values.networkPolicy.enabled (or $externalNats (has "external" $places)) (not .Values.networkPolicy.externalEgress) -}}
{{- fail "networkPolicy.externalEgress must have a rule, or no pod can reach the external servers." -}}
{{- end -}}

{{- if eq .Values.lake.storage "external" -}}
{{- if not .Values.lake.existingSecret -}}
{{- fail "lake.existingSecret must name the Secret with the external lake's location. Or set lake.storage to none." -}}
{{- end -}}
{{- if and .Values.networkPolicy.enabled (not .Values.networkPolicy.lakeEgress) -}}
{{- fail "networkPolicy.lakeEgress must have a rule, or no pod can reach the external lake." -}}
{{- end -}}
{{- with .Values.lake.serviceAccounts -}}
{{- if and .writer (eq .writer .reader) -}}
{{- fail "lake.serviceAccounts must differ, or the reconciler could write to what it audits." -}}
{{- end -}}
{{- end -}}
{{- end -}}

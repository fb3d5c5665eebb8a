{{- with .Values.ownSources.module }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "controlfeed.metadata" (dict "root" $ "name" "sources" "as" (include "controlfeed.moduleSuffix" $)) | nindent 2 }}
immutable: true
data:
  sources.mjs: {{ toJson . }}
{{- end }}

{{- range $name, $values := .Values.jobs }}
{{- if $values.schedule }}
{{- $this := dict "root" $ "name" $name "values" $values }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "controlfeed.metadata" $this | nindent 2 }}
spec:
  schedule: {{ quote $values.schedule }}
  timeZone: Etc/UTC
  suspend: {{ $values.suspend }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: {{ int $values.deadlineSeconds }}
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    metadata:
      labels:
        {{- include "controlfeed.labels" $this | nindent 8 }}
    spec:
      # The next run is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: {{ int $values.deadlineSeconds }}
      # A run that failed during an outage would otherwise be reported as a failed Job for ever.
      ttlSecondsAfterFinished: 86400
      template:
        metadata:
          labels:
            {{- include "controlfeed.labels" $this | nindent 12 }}
        spec:
          restartPolicy: Never
          {{- include "controlfeed.pod" $this | nindent 10 }}
{{- end }}
{{- end }}

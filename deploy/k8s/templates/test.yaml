{{- $this := dict "root" . "name" "test" "values" .Values.jobs.test }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "controlfeed.metadata" $this | nindent 2 }}
  annotations:
    helm.sh/hook: test
    # It stays after it has run, for `helm test --logs`.
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  activeDeadlineSeconds: {{ int $this.values.deadlineSeconds }}
  {{- include "controlfeed.pod" $this | nindent 2 }}

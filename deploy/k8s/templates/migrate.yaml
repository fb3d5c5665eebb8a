{{- /*
Not a hook. One before the install would wait for a database that Helm has not created, and with
--wait, one after it would wait for services that may be waiting for their tables.

A Job cannot be changed, so each revision has its own. Under `helm template` the revision is always
1, and the digest then tells them apart.
*/}}
{{- $this := dict "root" . "name" "migrate" "values" .Values.jobs.migrate }}
{{- $pod := include "controlfeed.pod" $this }}
{{- $labels := include "controlfeed.labels" $this }}
{{- $digest := print .Release.Revision $labels $pod | sha256sum | trunc 8 }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "controlfeed.metadata" (dict "root" . "name" "migrate" "as" (printf "migrate-%s" $digest)) | nindent 2 }}
spec:
  # It fails until the databases are up, so the deadline is what bounds it.
  backoffLimit: 1000
  activeDeadlineSeconds: {{ int $this.values.deadlineSeconds }}
  template:
    metadata:
      labels:
        {{- $labels | nindent 8 }}
    spec:
      restartPolicy: OnFailure
      {{- $pod | nindent 6 }}

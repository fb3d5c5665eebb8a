{{- range $name, $server := include "controlfeed.servers" . | fromYaml }}
{{- $this := dict "root" $ "name" $name }}
{{- $values := get $.Values.servers $name }}
{{- with $server.logins }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "controlfeed.metadata" $this | nindent 2 }}
data:
  {{ . }}: |
    {{- $.Files.Get (printf "files/%s" .) | trim | nindent 4 }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "controlfeed.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "controlfeed.selector" $this | nindent 4 }}
  ports:
    - {name: {{ $name }}, port: {{ $server.port }}, targetPort: {{ $name }}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "controlfeed.metadata" $this | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "controlfeed.name" $this }}
  selector:
    matchLabels:
      {{- include "controlfeed.selector" $this | nindent 6 }}
  template:
    metadata:
      # No version among them, so that a new chart does not restart the server.
      labels:
        {{- include "controlfeed.selector" $this | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: 60
      {{- include "controlfeed.podBasics" (dict "root" $ "user" $server.user) | nindent 6 }}
      containers:
        - name: {{ $name }}
          image: {{ quote $values.image }}
          {{- with $server.command }}
          command: {{ toJson . }}
          {{- end }}
          args: {{ toJson $server.args }}
          env:
            {{- range $variable, $value := $server.env }}
            - {name: {{ $variable }}, value: {{ quote $value }}}
            {{- end }}
            {{- range $variable, $key := $server.secrets }}
            {{- include "controlfeed.fromSecret" (list $variable (include "controlfeed.serversSecret" $) $key) | trim | nindent 12 }}
            {{- end }}
          ports:
            - {name: {{ $name }}, containerPort: {{ $server.port }}}
          # No liveness probe: a restart during set-up or crash recovery does harm.
          readinessProbe:
            {{- toYaml $server.ready | nindent 12 }}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $values.resources }}
          {{- include "controlfeed.containerSecurity" $ | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: {{ $server.data }}}
            {{- range $index, $path := $server.scratch }}
            - {name: scratch-{{ $index }}, mountPath: {{ $path }}}
            {{- end }}
            {{- if $server.logins }}
            - {name: logins, mountPath: /docker-entrypoint-initdb.d, readOnly: true}
            {{- end }}
      {{- if $server.logins }}
      volumes:
        - name: logins
          configMap: {name: {{ include "controlfeed.name" $this }}}
        {{- range $index, $_ := $server.scratch }}
        - name: scratch-{{ $index }}
          emptyDir: {}
        {{- end }}
      {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- $claim := include "controlfeed.claim" $this | fromJson }}
        {{- with $claim.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $claim.resources.requests.storage }}}
{{- end }}

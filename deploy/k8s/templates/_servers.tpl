{{/*
The bundled servers that the values call for, as their official images run them.

  user     The image's own, by number.
  data     Where its volume goes; `scratch` is what else it writes to.
  secrets  Environment variables, and their keys in the servers' Secret.
  logins   A file under files/, which the image runs on an empty volume, or else `command` does.
*/}}
{{- define "controlfeed.servers" -}}
{{- $databases := include "controlfeed.databasePlaces" . | fromJsonArray -}}
{{- if eq .Values.nats.server "bundled" }}
nats:
  port: 4222
  user: 1000
  data: /data
  command: [nats-server]
  args: [--jetstream, --store_dir=/data, --port=4222, --http_port=8222, --auth=$(NATS_TOKEN)]
  secrets: {NATS_TOKEN: nats-token}
  ready: {httpGet: {path: /healthz, port: 8222}}
{{- end }}
{{- if has "postgresql" $databases }}
postgresql:
  scheme: postgres
  port: 5432
  user: 999
  data: /var/lib/postgresql/data
  scratch: [/var/run/postgresql, /tmp]
  args: [-c, max_connections=200]
  # The root of a volume is not the server's own, and may hold lost+found.
  env: {PGDATA: /var/lib/postgresql/data/pgdata}
  secrets:
    POSTGRES_PASSWORD: postgresql-admin
    OWNER_PASSWORD: postgresql-owner
    READER_PASSWORD: postgresql-reader
  logins: postgresql-logins.sql
  # Over TCP, where the server that the image starts for its set-up does not listen.
  ready: {exec: {command: [pg_isready, --host=127.0.0.1, --username=postgres]}}
{{- end }}
{{- if has "mariadb" $databases }}
mariadb:
  scheme: mariadb
  port: 3306
  user: 999
  data: /var/lib/mysql
  scratch: [/run/mysqld, /tmp]
  args: [--max-connections=200, --ignore-db-dirs=lost+found]
  env: {MARIADB_ROOT_HOST: localhost}
  secrets:
    MARIADB_ROOT_PASSWORD: mariadb-admin
    OWNER_PASSWORD: mariadb-owner
    READER_PASSWORD: mariadb-reader
  logins: mariadb-logins.sh
  ready: {exec: {command: [healthcheck.sh, --connect, --innodb_initialized]}}
{{- end }}
{{- if eq .Values.lake.storage "bundled" }}
seaweedfs:
  port: 8333
  user: 1000
  data: /data
  scratch: [/tmp]
  command: [sh, /docker-entrypoint-initdb.d/seaweedfs-start.sh]
  args:
    - -dir=/data
    # Its master, volume server and filer ask for no login, so only S3 listens beyond the pod.
    - -ip=127.0.0.1
    - -ip.bind=127.0.0.1
    - -s3.ip.bind=0.0.0.0
    - -s3.port=8333
    - -s3.port.iceberg=0
    - -master.telemetry=false
    # As many small data files as the volume has room for.
    - -master.volumeSizeLimitMB=64
    - -volume.max=0
  # S3's gRPC port listens wherever S3 does, and would let anyone add a login. Nothing here needs it, and it
  # cannot be turned off. So it is told to demand TLS, with certificates that do not exist.
  env: {WEED_GRPC_S3_CERT: /none, WEED_GRPC_S3_KEY: /none, WEED_GRPC_CA: /none}
  secrets: {WRITER_PASSWORD: seaweedfs-writer, READER_PASSWORD: seaweedfs-reader}
  logins: seaweedfs-start.sh
  ready: {httpGet: {path: /healthz, port: 8333}}
{{- end }}
{{- end }}

{{/*
The class and size of a server's volume, as JSON. A StatefulSet's claim template can never change, so one that
exists keeps its own, and the notes say how to grow the volume. Takes root and name.
*/}}
{{- define "controlfeed.claim" -}}
{{- $servers := .root.Values.servers -}}
{{- with lookup "apps/v1" "StatefulSet" .root.Release.Namespace (include "controlfeed.name" .) -}}
{{- toJson (first .spec.volumeClaimTemplates).spec -}}
{{- else -}}
{{- $requests := dict "storage" (get $servers .name).storage -}}
{{- toJson (dict "storageClassName" $servers.storageClass "resources" (dict "requests" $requests)) -}}
{{- end -}}
{{- end }}

# Outside servers, and several copies of everything. Create the four Secrets first: docs/guides/deploy.md.

settings:
  SEED: false

tokens:
  existingSecret: controlfeed-access

nats:
  server: external
  existingSecret: controlfeed-nats
  streamReplicas: 3

databases:
  existingSecret: controlfeed-databases

ownSources:
  defaults:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 512Mi }

lake:
  storage: external
  existingSecret: controlfeed-lake

workloads:
  account:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 512Mi }
  refdata:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 1Gi }
  subscriber:
    replicas: 3
    resources:
      requests: { cpu: 500m, memory: 2Gi }
      limits: { memory: 2Gi }
  lake-writer:
    replicas: 2
    resources:
      requests: { cpu: 250m, memory: 1Gi }
  console:
    replicas: 2

jobs:
  reconciler:
    resources:
      limits: { memory: 2Gi }
  reconciler-full:
    resources:
      limits: { memory: 2Gi }

networkPolicy:
  # NATS, PostgreSQL and MariaDB, at any address. Add `to` to name yours.
  externalEgress:
    - ports:
        - { protocol: TCP, port: 4222 }
        - { protocol: TCP, port: 5432 }
        - { protocol: TCP, port: 3306 }
  # S3, and STS for a web identity.
  lakeEgress:
    - ports:
        - { protocol: TCP, port: 443 }

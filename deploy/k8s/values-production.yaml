# Outside servers, and several copies of everything. Create the three Secrets first: docs/deploy.md.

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
  console:
    replicas: 2

networkPolicy:
  # NATS, PostgreSQL and MariaDB, at any address. Add `to` to name yours.
  externalEgress:
    - ports:
        - { protocol: TCP, port: 4222 }
        - { protocol: TCP, port: 5432 }
        - { protocol: TCP, port: 3306 }

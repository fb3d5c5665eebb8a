# A whole environment in one namespace: its own NATS, PostgreSQL, MariaDB and S3 server, generated
# secrets and sample data.

settings:
  SEED: true

nats:
  server: bundled

databases:
  sources:
    account: postgresql
    security: mariadb
    risk: postgresql

ownSources:
  defaults:
    database: postgresql

lake:
  storage: bundled

jobs:
  # The first one also waits for the databases' images and volumes, so install with --timeout 10m.
  migrate:
    deadlineSeconds: 570

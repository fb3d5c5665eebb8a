# The whole system in containers, to try it on one machine: `docker compose up --build --wait`.
# The default secrets are public, so ports are published on loopback only. See docs/guides/deploy.md.
name: controlfeed

x-controlfeed: &controlfeed
  image: controlfeed:local
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  # Snapshots are spooled here.
  tmpfs: [/tmp]

x-service: &service
  <<: *controlfeed
  restart: unless-stopped
  stop_grace_period: 25s
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - "fetch('http://127.0.0.1:' + process.env.PORT + '/readyz').then((r) => process.exit(+!r.ok))"
    interval: 5s
    timeout: 5s
    start_period: 2m

x-listening: &listening
  HOST: 0.0.0.0
  AUTH_TOKENS: >-
    reader:read:${READ_TOKEN:-local-read},
    reconciler:reconciler:${RECONCILER_TOKEN:-local-reconciler},
    operator:operator:${OPERATOR_TOKEN:-local-operator}

x-nats: &nats
  NATS_ADDRESS: nats://nats:4222

x-urls: &urls
  ACCOUNT_SERVICE_URL: http://account:18088
  REFERENCE_DATA_URL: http://refdata:18085
  SUBSCRIBER_URL: http://subscriber:18110

x-postgresql: &postgresql postgres://feed_owner:${OWNER_PASSWORD:-local-owner}@postgresql:5432/feeds
x-mariadb: &mariadb mariadb://feed_owner:${OWNER_PASSWORD:-local-owner}@mariadb:3306/feeds

x-logins: &logins
  OWNER_PASSWORD: ${OWNER_PASSWORD:-local-owner}
  READER_PASSWORD: ${READER_PASSWORD:-local-reader}

services:
  account:
    <<: *service
    command: [serve, account]
    environment:
      <<: [*listening, *nats]
      PORT: 18088
      ACCOUNT_DATABASE_URL: *postgresql
    ports: ['127.0.0.1:18088:18088']
    depends_on: [nats, postgresql]

  refdata:
    <<: *service
    command: [serve, refdata]
    environment:
      <<: [*listening, *nats]
      PORT: 18085
      REFDATA_DATABASE_URL: *mariadb
    ports: ['127.0.0.1:18085:18085']
    depends_on: [nats, mariadb]

  subscriber:
    <<: *service
    command: [serve, subscriber]
    environment:
      <<: [*listening, *nats, *urls]
      PORT: 18110
      RISK_DATABASE_URL: *postgresql
      CONTROLFEED_TOKEN: ${READ_TOKEN:-local-read}
    ports: ['127.0.0.1:18110:18110']
    depends_on: [account, refdata]

  lake-writer:
    <<: *service
    command: [serve, lake-writer]
    environment:
      <<: [*listening, *nats, *urls]
      PORT: 18120
      LAKE_URL: /app/lake
      CONTROLFEED_TOKEN: ${READ_TOKEN:-local-read}
    volumes: ['lake:/app/lake']
    ports: ['127.0.0.1:18120:18120']
    depends_on: [account, refdata, subscriber]

  console:
    <<: *service
    command: [serve, console]
    environment:
      <<: [*listening, *urls]
      PORT: 18100
      CONTROLFEED_RUN_BY: compose
      CONTROLFEED_TOKEN: ${READ_TOKEN:-local-read}
    ports: ['127.0.0.1:18100:18100']

  migrate:
    <<: *controlfeed
    # For every service: several builds of one tag would race.
    build: .
    command: [migrate, --grant-reader, feed_reader]
    environment:
      ACCOUNT_DATABASE_URL: *postgresql
      REFDATA_DATABASE_URL: *mariadb
      RISK_DATABASE_URL: *postgresql
    depends_on:
      postgresql: { condition: service_healthy }
      mariadb: { condition: service_healthy }

  reconciler:
    <<: *controlfeed
    restart: unless-stopped
    command: [reconcile, --every, 60s]
    environment:
      <<: [*nats, *urls]
      ACCOUNT_DATABASE_URL: &postgresql-reader postgres://feed_reader:${READER_PASSWORD:-local-reader}@postgresql:5432/feeds
      REFDATA_DATABASE_URL: mariadb://feed_reader:${READER_PASSWORD:-local-reader}@mariadb:3306/feeds
      RISK_DATABASE_URL: *postgresql-reader
      LAKE_URL: /app/lake
      CONTROLFEED_TOKEN: ${RECONCILER_TOKEN:-local-reconciler}
    volumes: ['lake:/app/lake:ro']
    depends_on:
      migrate: { condition: service_completed_successfully }
      subscriber: { condition: service_healthy }

  nats:
    image: nats:2.15.1-alpine
    restart: unless-stopped
    command: [--jetstream, --store_dir=/data]
    volumes: ['nats:/data']

  postgresql:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      <<: *logins
      POSTGRES_PASSWORD: ${ADMIN_PASSWORD:-local-admin}
    volumes:
      - postgresql:/var/lib/postgresql/data
      - ./deploy/k8s/files/postgresql-logins.sql:/docker-entrypoint-initdb.d/logins.sql:ro
    healthcheck:
      # Over TCP, where the server that the image starts for its set-up does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      start_period: 2m

  mariadb:
    image: mariadb:10.11
    restart: unless-stopped
    environment:
      <<: *logins
      MARIADB_ROOT_PASSWORD: ${ADMIN_PASSWORD:-local-admin}
      MARIADB_ROOT_HOST: localhost
    volumes:
      - mariadb:/var/lib/mysql
      - ./deploy/k8s/files/mariadb-logins.sh:/docker-entrypoint-initdb.d/logins.sh:ro
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 5s
      start_period: 2m

volumes:
  lake:
  nats:
  postgresql:
  mariadb:

# Three brokers on localhost:9092-9094. Containers on the "clients" network use broker-N:19092.

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 30s

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 45s
  healthcheck:
    <<: *health
    test:
      [
        CMD,
        node,
        -e,
        "http.get('http://127.0.0.1:9404/health/ready', (r) => process.exit(r.statusCode === 200 ? 0 : 1))",
      ]

x-settings: &settings
  HIGHWATER_METADATA_URL: redis://redis:6379
  HIGHWATER_INTERNAL_LISTENER: 0.0.0.0:19093
  HIGHWATER_METRICS_LISTENER: 0.0.0.0:9404
  HIGHWATER_ALLOW_UNAUTHENTICATED_LISTENERS: METRICS

x-controller: &controller
  <<: *service
  command: controller
  networks: [metadata]
  depends_on:
    redis: { condition: service_healthy }

x-coordinator: &coordinator
  <<: *controller
  command: coordinator

x-broker: &broker
  <<: *service
  command: broker
  networks: [clients, metadata]
  # This also stops the brokers first, while a controller can still move their leaderships.
  depends_on: [controller-1, controller-2]

x-broker-settings: &broker-settings
  <<: *settings
  HIGHWATER_LISTENERS: HOST://0.0.0.0:9092,DOCKER://0.0.0.0:19092
  HIGHWATER_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,DOCKER:PLAINTEXT
  # Anyone who can reach these may do anything. The host's ports are published on loopback only.
  HIGHWATER_ALLOW_UNAUTHENTICATED_LISTENERS: HOST,DOCKER,METRICS

services:
  redis:
    image: redis:7
    # With any other appendfsync, a restart can forget changes that Redis acknowledged.
    command: redis-server --dir /data --appendonly yes --appendfsync always --protected-mode no
    restart: unless-stopped
    networks: [metadata]
    volumes: ["redis:/data"]
    healthcheck:
      <<: *health
      interval: 2s
      test: redis-cli ping | grep -q PONG

  controller-1:
    <<: *controller
    environment:
      <<: *settings
      HIGHWATER_INTERNAL_ADVERTISED_HOST: controller-1

  controller-2:
    <<: *controller
    environment:
      <<: *settings
      HIGHWATER_INTERNAL_ADVERTISED_HOST: controller-2

  coordinator-1:
    <<: *coordinator
    environment:
      <<: *settings
      HIGHWATER_INTERNAL_ADVERTISED_HOST: coordinator-1

  coordinator-2:
    <<: *coordinator
    environment:
      <<: *settings
      HIGHWATER_INTERNAL_ADVERTISED_HOST: coordinator-2

  broker-1:
    <<: *broker
    ports: ["127.0.0.1:${BROKER_1_PORT:-9092}:9092"]
    volumes: ["broker-1:/var/lib/highwater"]
    environment:
      <<: *broker-settings
      HIGHWATER_BROKER_ID: "1"
      HIGHWATER_ADVERTISED_LISTENERS: HOST://localhost:${BROKER_1_PORT:-9092},DOCKER://broker-1:19092
      HIGHWATER_INTERNAL_ADVERTISED_HOST: broker-1

  broker-2:
    <<: *broker
    ports: ["127.0.0.1:${BROKER_2_PORT:-9093}:9092"]
    volumes: ["broker-2:/var/lib/highwater"]
    environment:
      <<: *broker-settings
      HIGHWATER_BROKER_ID: "2"
      HIGHWATER_ADVERTISED_LISTENERS: HOST://localhost:${BROKER_2_PORT:-9093},DOCKER://broker-2:19092
      HIGHWATER_INTERNAL_ADVERTISED_HOST: broker-2

  broker-3:
    <<: *broker
    ports: ["127.0.0.1:${BROKER_3_PORT:-9094}:9092"]
    volumes: ["broker-3:/var/lib/highwater"]
    environment:
      <<: *broker-settings
      HIGHWATER_BROKER_ID: "3"
      HIGHWATER_ADVERTISED_LISTENERS: HOST://localhost:${BROKER_3_PORT:-9094},DOCKER://broker-3:19092
      HIGHWATER_INTERNAL_ADVERTISED_HOST: broker-3

networks:
  clients: {}
  # Redis has no password and holds the cluster's secret, so clients are kept off its network.
  metadata: { internal: true }

volumes:
  redis: {}
  broker-1: {}
  broker-2: {}
  broker-3: {}

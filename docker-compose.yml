# The secrets come from .env; docs/operations.md has a line that writes one.
name: moodwire

x-service: &service
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  environment: &environment
    MOODWIRE_HOST: 0.0.0.0
    MOODWIRE_PORT: "8000"
    MOODWIRE_KAFKA: kafka:9092
    MOODWIRE_DATABASE: postgresql://moodwire:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/moodwire
    MOODWIRE_API_KEY: ${MOODWIRE_API_KEY:?set it in .env}
    MOODWIRE_READ_KEY: ${MOODWIRE_READ_KEY:?set it in .env}
  depends_on:
    kafka: {condition: service_healthy}
    postgres: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  featurizer:
    <<: *service
    command: [featurizer]

  scorer:
    <<: *service
    command: [scorer]

  gateway:
    <<: *service
    command: [gateway]
    ports: ["127.0.0.1:8000:8000"]

  demo:
    build: .
    profiles: [demo]  # asked for by name, so that invented posts never join real ones
    command: [follow, demo]
    environment:
      MOODWIRE_URL: http://gateway:8000
      MOODWIRE_API_KEY: ${MOODWIRE_API_KEY:?set it in .env}
    depends_on:
      gateway: {condition: service_healthy}

  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:9092,CONTROLLER://:9093,HOST://:19092
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:9092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_HEAP_OPTS: -Xmx512m
    ports: ["127.0.0.1:9092:19092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "localhost:9092"]
      interval: 20s
      timeout: 15s
      start_period: 60s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: moodwire
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, moodwire]
      interval: 5s

  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    secrets: [read_key]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, --spider, --quiet, "http://127.0.0.1:9090/-/ready"]
      interval: 10s

  grafana:
    image: grafana/grafana:12.0.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, --spider, --quiet, "http://127.0.0.1:3000/api/health"]
      interval: 10s

secrets:
  read_key:
    environment: MOODWIRE_READ_KEY

volumes:
  kafka:
  postgres:
  prometheus:

# Adds Prometheus on localhost:9090 and a read-only Grafana on localhost:3000. From the repository's root:
#   docker compose -f docker-compose.yml -f deploy/docker-compose.monitoring.yml up --detach

services:
  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    # Controllers and coordinators are only on the metadata network.
    networks: [metadata, monitoring]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:11.1.0
    restart: unless-stopped
    networks: [monitoring]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/highwater.json
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/highwater.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/highwater.yml:ro
      - ./deploy/grafana/highwater.json:/etc/grafana/dashboards/highwater.json:ro

networks:
  monitoring: {}

volumes:
  prometheus: {}

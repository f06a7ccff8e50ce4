# For the cluster of docker-compose.yml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: highwater
    static_configs:
      - targets:
          - broker-1:9404
          - broker-2:9404
          - broker-3:9404
          - controller-1:9404
          - controller-2:9404
          - coordinator-1:9404
          - coordinator-2:9404

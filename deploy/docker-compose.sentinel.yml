# Gives Redis two replicas and three Sentinels. From the repository's root:
#   docker compose -f docker-compose.yml -f deploy/docker-compose.sentinel.yml up --detach
#
# They have fixed addresses. Docker forgets the name of a container that is down, and a Sentinel that
# keeps waiting for such a name goes into TILT mode and never fails over.

x-node: &node
  image: redis:7
  restart: unless-stopped

# Sentinel saves who is the master in each server's file, so that is written only at the first start.
x-start-server: &start-server
  - sh
  - -ec
  - |
    [ -f /data/redis.conf ] || cat > /data/redis.conf <<END
    dir /data
    appendonly yes
    appendfsync always
    protected-mode no
    $$FIRST_ROLE
    END
    exec redis-server /data/redis.conf

x-replica: &replica
  <<: *node
  command: *start-server
  environment:
    FIRST_ROLE: replicaof ${METADATA_NET:-172.29.92}.11 6379
  depends_on: [redis]
  healthcheck:
    test: redis-cli role | grep -qx -e master -e connected
    interval: 2s
    start_period: 30s

x-sentinel: &sentinel
  <<: *node
  command:
    - sh
    - -ec
    - |
      [ -f /data/sentinel.conf ] || cat > /data/sentinel.conf <<END
      port 26379
      sentinel monitor highwater ${METADATA_NET:-172.29.92}.11 6379 2
      sentinel down-after-milliseconds highwater 3000
      sentinel failover-timeout highwater 10000
      END
      exec redis-server /data/sentinel.conf --sentinel
  depends_on: [redis, redis-2, redis-3]
  healthcheck:
    test: >-
      redis-cli -p 26379 sentinel ckquorum highwater | grep -q ^OK
      && redis-cli -p 26379 sentinel replicas highwater | grep -qx slave
    interval: 2s
    start_period: 30s

x-service: &service
  environment:
    HIGHWATER_METADATA_URL: redis+sentinel://sentinel-1,sentinel-2,sentinel-3/highwater

x-controller: &controller
  <<: *service
  depends_on:
    sentinel-1: { condition: service_started }
    sentinel-2: { condition: service_started }
    sentinel-3: { condition: service_started }

services:
  redis:
    command: *start-server
    networks: { metadata: { ipv4_address: "${METADATA_NET:-172.29.92}.11" } }
  redis-2:
    <<: *replica
    networks: { metadata: { ipv4_address: "${METADATA_NET:-172.29.92}.12" } }
    volumes: ["redis-2:/data"]
  redis-3:
    <<: *replica
    networks: { metadata: { ipv4_address: "${METADATA_NET:-172.29.92}.13" } }
    volumes: ["redis-3:/data"]

  sentinel-1:
    <<: *sentinel
    networks: { metadata: { ipv4_address: "${METADATA_NET:-172.29.92}.21" } }
    volumes: ["sentinel-1:/data"]
  sentinel-2:
    <<: *sentinel
    networks: { metadata: { ipv4_address: "${METADATA_NET:-172.29.92}.22" } }
    volumes: ["sentinel-2:/data"]
  sentinel-3:
    <<: *sentinel
    networks: { metadata: { ipv4_address: "${METADATA_NET:-172.29.92}.23" } }
    volumes: ["sentinel-3:/data"]

  controller-1: *controller
  controller-2: *controller
  coordinator-1: *controller
  coordinator-2: *controller
  broker-1: *service
  broker-2: *service
  broker-3: *service

networks:
  metadata:
    internal: true
    ipam:
      config:
        - subnet: ${METADATA_NET:-172.29.92}.0/24
          # The other containers get their addresses from here.
          ip_range: ${METADATA_NET:-172.29.92}.128/25

volumes:
  redis-2: {}
  redis-3: {}
  sentinel-1: {}
  sentinel-2: {}
  sentinel-3: {}

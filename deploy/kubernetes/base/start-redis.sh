#!/bin/sh
# Usage: start-redis.sh server|sentinel [more arguments for redis-server], in the data directory.
#
# Each pod goes by the name of a Service of its own. That name resolves, and to the same address, while the
# pod is down or replaced. A Sentinel that keeps waiting for a name goes into TILT mode and never fails over.
set -eu
role=$1
shift
: "${FIRST_MASTER:=redis-0}" "${REDIS_PORT:=6379}" "${SENTINEL_PORT:=26379}"

case $REDIS_PASSWORD in
  '' | *[!A-Za-z0-9._~-]*)
    echo 'redis-password goes into a URL, so it must have only letters, digits and . _ ~ -' >&2
    exit 1
    ;;
esac

# Redis saves in its file who the master is. Only that is kept, so that the rest can be changed here.
saved() {
  grep -E "$1" "$role.conf" 2>/dev/null
}

listen() {
  if [ -z "${TLS_DIR:-}" ]; then
    echo "port $1"
    return
  fi
  cat <<END
port 0
tls-port $1
tls-cert-file $TLS_DIR/tls.crt
tls-key-file $TLS_DIR/tls.key
tls-ca-cert-file $TLS_DIR/ca.crt
tls-auth-clients no
tls-replication yes
END
}

server() {
  listen "$REDIS_PORT"
  cat <<END
masterauth $REDIS_PASSWORD
replica-announce-ip $POD_NAME
appendonly yes
appendfsync always
save ""
maxmemory-policy noeviction
END
  if [ -f server.conf ]; then
    saved '^replicaof ' || true
  elif [ "$POD_NAME" != "$FIRST_MASTER" ]; then
    echo "replicaof $FIRST_MASTER $REDIS_PORT"
  fi
}

sentinel() {
  listen "$SENTINEL_PORT"
  # With the same id, one that has lost its volume is not counted twice by the others.
  cat <<END
sentinel myid $(printf %s "$POD_NAME" | sha1sum | cut -c 1-40)
sentinel resolve-hostnames yes
sentinel announce-hostnames yes
sentinel announce-ip $POD_NAME
END
  saved '^sentinel (monitor|(current|config|leader)-epoch|known-(replica|sentinel)) ' ||
    echo "sentinel monitor highwater $FIRST_MASTER $REDIS_PORT 2"
  cat <<END
sentinel auth-pass highwater $REDIS_PASSWORD
sentinel down-after-milliseconds highwater 3000
sentinel failover-timeout highwater 10000
END
}

umask 077
{
  echo "requirepass $REDIS_PASSWORD"
  "$role"
} >"$role.conf.new"
sync "$role.conf.new"
mv "$role.conf.new" "$role.conf"

if [ "$role" = sentinel ]; then set -- --sentinel "$@"; fi
exec redis-server "$PWD/$role.conf" "$@"

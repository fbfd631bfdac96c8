#!/usr/bin/env bash
# Two demo replicas on one PostgreSQL and one Redis, behind nginx with round robin and no affinity.
source "$(dirname "$0")/lib.bash"

need_node
build -p demo -p agent-client
# Debian has one version of PostgreSQL, whose number is in the names of its packages.
unpack_debian nginx '^postgresql-(client-)?[0-9]+$' redis-server redis-tools
versions=("$DEBIAN"/usr/lib/postgresql/*)
PATH=${versions[-1]}/bin:$PATH

# PostgreSQL refuses to run as root.
unprivileged=(env --chdir="$SCRATCH")
mkdir "$SCRATCH/data"
if ((EUID == 0)); then
    unprivileged+=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
    chmod o+x "$SCRATCH"
    chown nobody "$SCRATCH/data"
fi

port=$(free_port)
"${unprivileged[@]}" initdb --pgdata=data --username=postgres --auth=trust --no-locale \
    --encoding=UTF8 --no-sync >"$SCRATCH/initdb.log"
start postgres "$port" "${unprivileged[@]}" postgres -D data -h 127.0.0.1 -p "$port" -k '' -F
until pg_isready --quiet --host=127.0.0.1 --port="$port"; do
    kill -0 "${PIDS[postgres]}" || fail "PostgreSQL ended"
    sleep 0.1
done
postgres=127.0.0.1:$port
psql -Xq "postgres://postgres@$postgres/postgres" \
    -c 'CREATE ROLE demo LOGIN' -c 'CREATE DATABASE orders OWNER demo'

redis=$(free_port)
start_redis "$redis"
export REDIS_URL=redis://127.0.0.1:$redis

# They start together, so that they race to set up the empty database.
first=$(free_port) second=$(free_port)
spawn first env PORT="$first" DATABASE_URL="postgres://demo@$postgres/orders" "$BIN/demo"
spawn second env PORT="$second" DATABASE_URL="postgres://demo@$postgres/orders" "$BIN/demo"
await_port first "$first"
await_port second "$second"
# This one will be killed, which the shell need not report.
disown "${PIDS[first]}"

proxy=$(free_port)
sed "s/@PROXY@/$proxy/; s/@FIRST@/$first/; s/@SECOND@/$second/" "$HERE/nginx.conf" >"$SCRATCH/nginx.conf"
start nginx "$proxy" nginx -p "$SCRATCH" -e stderr -c nginx.conf

psql -Xq "postgres://postgres@$postgres/orders" -c \
    "INSERT INTO orders SELECT 'OLD-' || n, 'bob', 'MUG-2', 1, 'shipped' FROM generate_series(10000, 12999) n"
stored() {
    run_node stored.mjs "$1" "$SCRATCH/handle" "http://127.0.0.1:"{"$first","$second"}
}
stored shared
redis-cli -p "$redis" config set maxmemory 1 >/dev/null
stored full
stop redis
stored down
start_redis "$redis"
stored back

run_node approvals.mjs "http://127.0.0.1:"{"$proxy","$first","$second"}
run_python approvals.py "http://127.0.0.1:$proxy"
for generation in "" --handshake; do
    SEZZLEE_URL=http://127.0.0.1:$proxy/mcp SEZZLEE_AUTH=token SEZZLEE_USER=alice \
        "$BIN/agent-client" --scenario approval $generation >"$SCRATCH/agent-client.log"
    echo "ok  rmcp declines and approves ${generation:-without a handshake}"
done

run_node replicas.mjs "http://127.0.0.1:"{"$proxy","$first","$second"} "${PIDS[first]}" \
    "postgres://postgres@$postgres/orders"

stored orphaned

third=$(free_port)
start third "$third" env DATABASE_URL="postgres://demo@$postgres/orders" "$BIN/demo"
disown "${PIDS[third]}"
run_node tasks.mjs "http://127.0.0.1:"{"$third","$second"} "${PIDS[third]}" \
    "postgres://postgres@$postgres/orders"

# PostgreSQL waits for its clients before it stops.
stop second

#!/usr/bin/env bash
# The demo and its agent client as programs: their exit statuses, and shutting down.
source "$(dirname "$0")/lib.bash"

need_program curl
build -p agent-client
start_demo

scenario() {
    SEZZLEE_URL=$DEMO_URL/mcp SEZZLEE_AUTH=token SEZZLEE_USER=$1 "$BIN/agent-client" --scenario family
}

scenario alice
if scenario unknown 2>/dev/null; then fail "the scenario passed with an unknown token"; fi
echo "ok  the scenario fails with an unknown token"

# This method takes the first place in the first step's search.
curl -fsS -o /dev/null "$DEMO_URL/admin/methods" -H 'Authorization: Bearer alice' \
    -H 'Content-Type: application/json' \
    -d '{"name": "courier", "description": "Names a courier.", "bodySchema": {"type": "object"}}'
status=0
table=$(scenario alice) || status=$?
expect "a wrong step fails the scenario" "$status $(grep -c FAIL <<<"$table")" "1 1"

spawn stream curl -fsSN -D "$SCRATCH/stream.headers" "$DEMO_URL/mcp" \
    -H 'Authorization: Bearer alice' -H 'Accept: text/event-stream'
until grep -qs text/event-stream "$SCRATCH/stream.headers"; do
    kill -0 "${PIDS[stream]}" || fail "the notification stream did not open"
    sleep 0.05
done
status=0
stop demo || status=$?
expect "SIGTERM ends the demo cleanly while a stream is open" "$status" 0

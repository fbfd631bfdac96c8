#!/usr/bin/env bash
# The official MCP conformance suite, in every server scenario that a revision scores, and those of
# the tasks extension.
source "$(dirname "$0")/lib.bash"
need_node
build -p conformance-server

port=$(free_port)
start server "$port" "$BIN/conformance-server"

# scored REVISION: the scenarios that the suite's own list requires.
scored() {
    sed -n '/^server:/,/^client:/s/^  - //p' \
        "$NODE_MODULES/@modelcontextprotocol/conformance/requirements/$1.yaml"
}

# listed PATTERN: the server scenarios whose line in the suite's list matches.
listed() {
    conformance list --server | grep -e "$1" | sed -n 's/^  - \([^ ]*\) .*/\1/p'
}

# scenarios REVISION SCENARIO...
scenarios() {
    local revision=$1 scenario results
    for scenario in "${@:2}"; do
        results=$SCRATCH/results/$revision/$scenario
        mkdir -p "$results"
        # It exits with an error for checks that cannot apply too, so conformance.mjs is the judge.
        timeout 120 conformance server --url "http://127.0.0.1:$port/mcp" --scenario "$scenario" \
            --spec-version "$revision" --force --output-dir "$results" >"$results/output" 2>&1 || true
    done
}

# grep fails if a list is empty, and an assignment passes that on, where an argument would not.
stateless=$(scored 2026-07-28 | grep .)
tasks=$(listed '- tasks-' | grep -v status-notifications) # That one checks nothing.
handshake=$(scored 2025-11-25 | grep .)
older=$(listed 2025-06-18 | grep -v session-lifecycle) # That one is for a server that keeps sessions.

scenarios 2026-07-28 $stateless $tasks http-header-validation http-custom-header-server-validation \
    json-schema-2020-12
scenarios 2025-11-25 $handshake json-schema-2020-12
scenarios 2025-06-18 $older
run_node conformance.mjs "$SCRATCH/results"

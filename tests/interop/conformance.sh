#!/usr/bin/env bash
# The official MCP conformance suite, in every scenario that concerns a server with tools only.
source "$(dirname "$0")/lib.bash"
need_node
build -p conformance-server

port=$(free_port)
start server "$port" "$BIN/conformance-server"

both=(
    tools-list tools-call-{simple-text,image,audio,embedded-resource,mixed-content,error,with-progress}
    server-sse-multiple-streams dns-rebinding-protection
)

# scenarios REVISION SCENARIO...
scenarios() {
    local revision=$1 scenario results
    for scenario in "${@:2}"; do
        results=$SCRATCH/results/$revision/$scenario
        mkdir -p "$results"
        # It exits with an error for checks that cannot apply too, so conformance.mjs is the judge.
        timeout 120 conformance server --url "http://127.0.0.1:$port/mcp" --scenario "$scenario" \
            --spec-version "$revision" --output-dir "$results" >"$results/output" 2>&1 || true
    done
}

scenarios 2026-07-28 "${both[@]}" http-header-validation http-custom-header-server-validation \
    json-schema-2020-12 server-stateless caching
scenarios 2025-11-25 "${both[@]}" server-initialize ping
run_node conformance.mjs "$SCRATCH/results"

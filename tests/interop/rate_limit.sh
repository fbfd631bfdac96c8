#!/usr/bin/env bash
# `rate_limit` gives each anonymous caller an allowance, by the address of its connection.
source "$(dirname "$0")/lib.bash"

need_program curl
need_program jq
build -p topics --bin rate_limit
port=$(free_port)
start rate_limit "$port" "$BIN/rate_limit"

# Both take the loopback address from which to connect.
rest() {
    curl -sS --interface "$1" -o /dev/null -w '%{http_code}' "http://127.0.0.1:$port/address"
}
tool() {
    curl -fsS --interface "$1" "http://127.0.0.1:$port/mcp" -H 'Content-Type: application/json' \
        -d '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "my_address"}}' |
        jq -r '.result.content[0].text'
}

expect "the allowance is three calls" \
    "$(tool 127.0.0.2) $(tool 127.0.0.2) $(tool 127.0.0.2)" "127.0.0.2 127.0.0.2 127.0.0.2"
expect "the next tool call is limited, and told to wait" \
    "$(tool 127.0.0.2 | jq -c '[.error, .retryable, .retryAfterSeconds > 0]')" '["rate_limited",true,true]'
expect "REST is not limited" "$(rest 127.0.0.2)" 200
expect "another address has its own" "$(tool 127.0.0.3)" 127.0.0.3

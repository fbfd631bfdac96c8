#!/usr/bin/env bash
# Each short example does what its header says. rate_limit has a check of its own.
source "$(dirname "$0")/lib.bash"

need_node
need_program curl
need_program jq
build -p topics

serve() {
    local port
    port=$(free_port)
    start "$1" "$port" "$BIN/$1"
    url=http://127.0.0.1:$port
}

# call TARGET TOOL ARGUMENTS...: prints the blocks of the result.
call() {
    inspect "$1" --method tools/call --tool-name "$2" --tool-arg "${@:3}" |
        jq -r '[.content[] | .text // "\(.mimeType) \(.data)"] | join(" | ")'
}

# Prints each of the example's own tools with its arguments.
list() {
    inspect "$url/mcp" --method tools/list "$@" |
        jq -r '[.tools[] | select(.name != "read_result") | "\(.name)(\(.inputSchema.properties | keys | join(",")))"] | join(" ")'
}

serve hello
expect "hello: REST" "$(curl -fsS "$url/greetings/world")" "Hello, world!"
expect "hello: the tool" "$(call "$url/mcp" greet name=world)" "Hello, world!"

serve plain_router
expect "plain_router: OpenAPI" "$(curl -fsS "$url/openapi.json" | jq -r '.paths | keys[]')" "/v1/postage/{grams}"
expect "plain_router: the tool" "$(call "$url/mcp" quote_postage grams=1200)" '{"cents":590}'

serve subtraction
expect "subtraction: bob's list" "$(list --header 'Authorization: Bearer bob')" "open_ticket(subject)"
expect "subtraction: alice's list" "$(list --header 'Authorization: Bearer alice')" \
    "escalate_ticket(id) open_ticket(subject)"
expect "subtraction: filled arguments and hidden output" \
    "$(call "$url/mcp" open_ticket subject=Late --header 'Authorization: Bearer bob')" \
    '{"team":"shipping","subject":"Late","channel":"agent"}'

serve variants
expect "variants: the list" "$(list)" "capture(id) refund_payment(cents,id) send_receipt(address,id)"
expect "variants: a call" "$(call "$url/mcp" refund_payment id=7 cents=250)" "Refunded 250 cents of payment 7."

serve uploads
gif=R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs=
expect "uploads: a file in, two blocks out" \
    "$(call "$url/mcp" preview_photo caption=Dot "photo={\"mediaType\":\"image/gif\",\"data\":\"$gif\"}")" \
    "Dot (35 bytes) | image/gif $gif"

expect "stdio: a call" "$(call "$BIN/stdio" count_words 'text=one two three' 2>"$SCRATCH/stdio.log")" 3

serve handbook
expect "handbook: a resource" \
    "$(inspect "$url/mcp" --method resources/read --uri handbook://refunds | jq -r '.contents[0].text')" \
    "Refunds take five days."
expect "handbook: a prompt" \
    "$(inspect "$url/mcp" --method prompts/get --prompt-name explain --prompt-args page=shipping |
        jq -r '.messages[0].content.resource.text')" \
    "Parcels leave at noon."

expect "asking: two questions and a result" "$("$BIN/asking" | grep -v '^Tool\|^-\|^$' | paste -sd '|')" \
    'Archive "apollo"?|How long should it be kept?|apollo is archived for 30 days.'

serve large_results
notice=$(curl -fsS "$url/mcp" --json '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_posts"}}' |
    jq -r '.result.content[0].text')
expect "large_results: the first page, by the notice's handle" \
    "$(call "$url/mcp" read_result "handle=$(jq -r .handle <<<"$notice")" | jq -c '[.total, .body[0].number]')" "[1000,0]"

serve audit
reindex() {
    jq -n --argjson shards "$1" '{jsonrpc: "2.0", id: 1, method: "tools/call",
        params: {name: "reindex", arguments: {$shards}, _meta: {progressToken: 1}}}' |
        curl -fsS "$url/mcp" -H 'Content-Type: application/json' \
            -H 'Accept: application/json, text/event-stream' -d @-
}
expect "audit: progress, then the result" \
    "$(reindex 3 | sed -n 's/^data: *//p' | jq -cs 'map(.params.progress // .result.content[0].text | tostring | sub("\\.0$"; ""))')" \
    '["1","2","3","Rebuilt 3 shards."]'
reindex -1 >/dev/null
expect "audit: a record of each call" \
    "$(grep '^{' "$SCRATCH/audit.log" | jq -cs 'map(.outcome)')" '["success","validation_failed"]'

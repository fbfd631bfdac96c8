#!/usr/bin/env bash
# The MCP Inspector's command line against the demo.
source "$(dirname "$0")/lib.bash"

need_node
need_program jq
start_demo

demo() {
    inspect "$DEMO_URL/mcp" --header 'Authorization: Bearer alice' "$@"
}

expect "the Inspector lists" \
    "$(demo --method tools/list | jq -r '[.tools[].name] | sort | join(" ")')" \
    "inventory_lookup invoke_read_only_tool invoke_tool list_orders load_tool read_result search_tools"
expect "it calls a tool" \
    "$(demo --method tools/call --tool-name inventory_lookup --tool-arg sku=KETTLE-1 |
        jq .structuredContent.available)" \
    42
expect "it calls a member of a family" \
    "$(demo --method tools/call --tool-name invoke_tool --tool-arg name=assign_courier \
        'arguments={"orderNumber":"ORD-1001","courierCode":"COURIER-7"}' |
        jq -c '.content[0].text | fromjson | [.status, .body.methodId, .body.received.courierCode]')" \
    '[200,"e91b3c7f-0d2a-48e5-b6f4-5a1c9d8e2b07","COURIER-7"]'
expect "it reads a resource" \
    "$(demo --method resources/read --uri orders://ORD-1002 | jq -r '.contents[0].text | fromjson | .status')" \
    shipped
expect "it gets a prompt" \
    "$(demo --method prompts/get --prompt-name order_update --prompt-args orderNumber=ORD-1002 |
        jq -r '.messages[0].content.resource.text')" \
    "4 of MUG-2, shipped"

# Only its other command line completes. That holds its connection in a daemon, which lives in $HOME.
connected() {
    HOME=$SCRATCH MCP_INSPECTOR_SECRET_STORE=memory timeout 60 mcpdo --format json "$@"
}
connected connect "$DEMO_URL/mcp" --connection demo --header 'Authorization: Bearer alice' >/dev/null &&
    values=$(connected prompts/complete --connection demo --complete-ref-type ref/prompt \
        --complete-ref order_update --complete-arg-name tone --complete-arg-value fo | jq -c .values) ||
    values=
connected daemon stop >/dev/null
expect "it completes an argument" "$values" '["formal"]'

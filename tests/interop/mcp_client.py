"""The official Python client lists, searches, calls and hears of a change, in both generations."""

import json
import sys

import anyio
import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

DEMO = sys.argv[1]
ALICE = {"Authorization": "Bearer alice"}


async def call(client, name, arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result
    return json.loads(result.content[0].text)


async def search(client, query):
    page = await call(client, "search_tools", {"query": query})
    return [card["name"] for card in page["results"]]


async def list_search_and_call(client):
    listed = {tool.name for tool in (await client.list_tools()).tools}
    assert {"inventory_lookup", "search_tools", "invoke_tool"} <= listed, listed
    assert "assign_courier" not in listed
    assert await search(client, "courier") == ["assign_courier"]

    # The client checks these against the output schemas that it has listed.
    stock = await client.call_tool("inventory_lookup", {"sku": "KETTLE-1"})
    assert stock.structured_content["available"] == 42, stock
    orders = await client.call_tool("list_orders", {})
    numbers = [order["orderNumber"] for order in orders.structured_content["result"]]
    assert numbers == ["ORD-1001", "ORD-1002"], orders

    assignment = {"orderNumber": "ORD-1001", "courierCode": "COURIER-7"}
    reply = await call(client, "invoke_tool", {"name": "assign_courier", "arguments": assignment})
    assert reply["body"]["received"] == assignment, reply


async def read_prompt_and_complete(client):
    order = await client.read_resource("orders://ORD-1002")
    assert json.loads(order.contents[0].text)["status"] == "shipped", order
    letter = await client.get_prompt("order_update", {"orderNumber": "ORD-1002", "tone": "formal"})
    assert "formal letter" in letter.messages[1].content.text, letter
    template = types.ResourceTemplateReference(type="ref/resource", uri="orders://{orderNumber}")
    numbers = await client.complete(template, {"name": "orderNumber", "value": "ORD"})
    assert numbers.completion.values == ["ORD-1001", "ORD-1002"], numbers


async def add_method(http, name):
    method = {"name": name, "description": "Prints a label.", "bodySchema": {"type": "object"}}
    response = await http.post(f"{DEMO}/admin/methods", json=method)
    assert response.status_code == 201, response.text


async def check(mode, revision):
    stream_open, changed = anyio.Event(), anyio.Event()

    async def on_response(response):
        if response.request.method == "GET" and response.is_success:
            stream_open.set()

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    hooks = {"response": [on_response]}
    async with httpx2.AsyncClient(headers=ALICE, event_hooks=hooks, timeout=30) as http:
        transport = streamable_http_client(f"{DEMO}/mcp", http_client=http)
        async with Client(transport, mode=mode, message_handler=on_message) as client:
            assert client.protocol_version == revision, client.protocol_version
            await list_search_and_call(client)
            await read_prompt_and_complete(client)

            name = f"print_label_{mode}"
            if mode == "legacy":
                await stream_open.wait()
                assert not changed.is_set()
                await add_method(http, name)
                await changed.wait()
            else:
                async with client.listen(tools_list_changed=True) as subscription:
                    await add_method(http, name)
                    event = await anext(subscription)
                    assert type(event).__name__ == "ToolsListChanged", event

            assert (await search(client, name))[0] == name
            reply = await call(client, "invoke_tool", {"name": name, "arguments": {}})
            assert reply["body"]["method"] == name, reply
    print(f"ok  mcp on {revision} lists, searches, calls, reads, prompts, completes and gets list_changed")


async def main():
    with anyio.fail_after(60):
        await check("auto", "2026-07-28")
        await check("legacy", "2025-11-25")


anyio.run(main)

"""The official Python client declines and then approves, in both generations."""

import json
import sys

import anyio
import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

PROXY = sys.argv[1]


async def check(mode, revision):
    actions, questions = ["decline", "accept"], []

    async def answer(_context, request):
        questions.append(request.message.splitlines()[0])
        return types.ElicitResult(action=actions.pop(0))

    async with httpx2.AsyncClient(headers={"Authorization": "Bearer alice"}, timeout=30) as http:
        transport = streamable_http_client(f"{PROXY}/mcp", http_client=http)
        async with Client(transport, mode=mode, elicitation_callback=answer) as client:
            assert client.protocol_version == revision, client.protocol_version

            async def invoke(name, arguments):
                result = await client.call_tool("invoke_tool", {"name": name, "arguments": arguments})
                return json.loads(result.content[0].text)

            number = (await invoke("place_order", {"sku": "MUG-2", "quantity": 1}))["body"]["orderNumber"]
            order = {"orderNumber": number}
            assert (await invoke("cancel_order", order))["error"] == "declined"
            assert (await invoke("get_order", order))["body"]["status"] == "open"
            assert (await invoke("cancel_order", order))["body"]["status"] == "cancelled"
            assert questions == [f'Cancel order "{number}"?'] * 2, questions
    print(f"ok  mcp on {revision} declines and approves")


async def main():
    with anyio.fail_after(60):
        await check("auto", "2026-07-28")
        await check("legacy", "2025-11-25")


anyio.run(main)

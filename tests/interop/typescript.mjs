// Each official TypeScript client lists, searches, calls and hears of a change.
import assert from "node:assert/strict";

import { ALICE, KINDS, connect, until } from "./clients.mjs";

const [demo] = process.argv.slice(2);

for (const [index, kind] of KINDS.entries()) {
  const agent = await connect(kind, demo);

  const { tools } = await agent.client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name).sort(), [
    "inventory_lookup",
    "invoke_read_only_tool",
    "invoke_tool",
    "list_orders",
    "load_tool",
    "read_result",
    "search_tools",
  ]);
  assert.deepEqual(await agent.search("courier"), ["assign_courier"]);

  // The client checks this against the output schema that it has listed.
  const stock = await agent.client.callTool({ name: "inventory_lookup", arguments: { sku: "KETTLE-1" } });
  assert.deepEqual(stock.structuredContent, { sku: "KETTLE-1", name: "Stovetop kettle", available: 42 });

  const assignment = { orderNumber: "ORD-1001", courierCode: "COURIER-7" };
  const reply = await agent.call("invoke_tool", { name: "assign_courier", arguments: assignment });
  assert.equal(reply.body.methodId, "e91b3c7f-0d2a-48e5-b6f4-5a1c9d8e2b07");
  assert.equal(JSON.stringify(reply.body.received), JSON.stringify(assignment));

  const { resourceTemplates } = await agent.client.listResourceTemplates();
  assert.deepEqual(resourceTemplates.map(({ uriTemplate }) => uriTemplate), ["orders://{orderNumber}"]);
  const { contents } = await agent.client.readResource({ uri: "orders://ORD-1002" });
  assert.equal(JSON.parse(contents[0].text).status, "shipped");
  await assert.rejects(agent.client.readResource({ uri: "orders://ORD-1003" }), /not found/);
  const letter = await agent.client.getPrompt({ name: "order_update", arguments: { orderNumber: "ORD-1002", tone: "" } });
  assert.deepEqual(letter.messages.map(({ content }) => content.type), ["resource", "text"]);
  const complete = async (ref, name, value) =>
    (await agent.client.complete({ ref, argument: { name, value } })).completion.values;
  assert.deepEqual(await complete({ type: "ref/prompt", name: "order_update" }, "tone", "fo"), ["formal"]);
  const template = { type: "ref/resource", uri: "orders://{orderNumber}" };
  assert.deepEqual(await complete(template, "orderNumber", "ord-1"), ["ORD-1001", "ORD-1002"]);

  assert.equal(agent.notices, 0);
  const name = `print_label_${index}`;
  const added = await fetch(`${demo}/admin/methods`, {
    method: "POST",
    headers: { ...ALICE, "Content-Type": "application/json" },
    body: JSON.stringify({ name, description: "Prints a label.", bodySchema: { type: "object" } }),
  });
  assert.equal(added.status, 201);
  await until("list_changed arrives", () => agent.notices > 0);
  assert.equal((await agent.search(name))[0], name);
  assert.equal((await agent.call(name, {})).method, name);

  await agent.client.close();
  console.log(`ok  ${agent.name} lists, searches, calls, reads, prompts, completes and gets list_changed`);
}

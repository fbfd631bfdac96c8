// Each official TypeScript client declines and then approves through nginx, and hears of the change.
import assert from "node:assert/strict";

import { KINDS, connect, until } from "./clients.mjs";

const [proxy, first, second] = process.argv.slice(2);

for (const kind of KINDS) {
  const agent = await connect(kind, proxy);
  const placed = await agent.call("invoke_tool", { name: "place_order", arguments: { sku: "MUG-2", quantity: 1 } });
  const order = { orderNumber: placed.body.orderNumber };
  const uri = `orders://${order.orderNumber}`;
  // One of these two is on another replica than the one that cancels.
  const followers = [agent, await connect(kind, first), await connect(kind, second)];
  await Promise.all(followers.map((follower) => follower.follow(uri)));

  const cancel = async (action) => {
    agent.action = action;
    agent.responses.length = 0;
    const result = await agent.client.callTool({ name: "cancel_order", arguments: order });
    const posts = () => agent.responses.filter(({ method }) => method === "POST");
    await until("both of its requests are answered", () => posts().length === 2);
    const [asked, answered] = posts().map(({ headers }) => headers.get("x-replica"));
    assert.notEqual(asked, answered, "the answer reached the replica that had asked");
    return JSON.parse(result.content[0].text);
  };
  assert.equal((await cancel("decline")).error, "declined");
  assert.equal((await agent.call("get_order", order)).status, "open");
  assert.equal((await cancel("accept")).status, "cancelled");
  const question = `Cancel order "${order.orderNumber}"?`;
  assert.deepEqual(agent.questions.map((message) => message.split("\n")[0]), [question, question]);

  for (const follower of followers) await until("the change is told", () => follower.updated.includes(uri));
  await Promise.all(followers.map((follower) => follower.client.close()));
  console.log(`ok  ${agent.name} declines, approves and hears of the change, across replicas`);
}

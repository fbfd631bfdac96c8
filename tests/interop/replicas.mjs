// Clients of both generations use two replicas through nginx, while the table changes, the
// database drops them, and one is killed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";

import { ALICE, KINDS, connect, until } from "./clients.mjs";

const [proxy, first, second, firstPid, database] = process.argv.slice(2);

const sql = (statement) =>
  execFileSync("psql", ["-XAtq", database, "-c", statement], { encoding: "utf8" }).trim();
const insertMethod = (name) =>
  sql(`INSERT INTO methods (id, name, description, body_schema)
       VALUES ('${randomUUID()}', '${name}', 'Added by SQL.', '{"type": "object"}')`);
const listeners = () =>
  Number(sql("SELECT count(*) FROM pg_stat_activity WHERE usename = 'demo' AND query LIKE 'LISTEN%'"));
const connectAll = () => Promise.all(KINDS.map((kind) => connect(kind, proxy)));
const has = async (agent, name) => (await agent.search(name)).includes(name);

/** Makes a change, and waits until it has been announced to every agent and is on every replica. */
async function publish(name, agents, replicas, change = () => insertMethod(name)) {
  for (const agent of agents) agent.notices = 0;
  await change();
  for (const replica of replicas) await until(`${name} is published`, () => has(replica, name));
  for (const agent of agents) await until(`${agent.name} gets list_changed`, () => agent.notices > 0);
}

/** Calls a tool ten times with each agent, and returns the replicas that answered each. */
async function answering(agents, call) {
  const replicas = [];
  for (const agent of agents) {
    agent.responses.length = 0;
    for (let round = 0; round < 10; round++) {
      assert.equal((await agent.call("invoke_tool", call)).body.method, call.name);
    }
    const calls = agent.responses.filter(({ method }) => method === "POST");
    // nginx names every replica that it tried, and the last one answered.
    const addresses = calls.map(({ headers }) => `http://${headers.get("x-replica").split(", ").at(-1)}`);
    replicas.push(new Set(addresses));
  }
  return replicas;
}

await until("both replicas listen", () => listeners() === 2);
const replicas = [await connect(KINDS[0], first), await connect(KINDS[0], second)];
const agents = await connectAll();
assert.equal(sql("SELECT count(*) FROM methods"), "3");
console.log("ok  two replicas that start together set up an empty database once");

await publish("hold_order", agents, replicas);
console.log("ok  a row inserted once is a tool on both, and every client gets list_changed");

const [one, other] = await Promise.all(replicas.map((replica) => replica.call("load_tool", { name: "hold_order" })));
assert.match(one.version, /\w/);
assert.deepEqual(one, other);
const call = { name: "hold_order", version: one.version, arguments: {} };
assert.deepEqual(await answering(agents, call), agents.map(() => new Set([first, second])));
console.log("ok  its version is the same on both, and both answer each client's calls");

async function post(name, description) {
  const headers = { ...ALICE, "Content-Type": "application/json" };
  const body = JSON.stringify({ name, description, bodySchema: { type: "object" } });
  return (await fetch(`${proxy}/admin/methods`, { method: "POST", headers, body })).status;
}
assert.equal(await post("get_order", "Collides."), 409);
assert.equal(await post("unstorable", "Holds \0."), 422);
await publish("weigh_parcel", agents, replicas, async () => {
  const statuses = await Promise.all([post("weigh_parcel", "One."), post("weigh_parcel", "Another.")]);
  assert.equal(statuses.sort()[0], 201);
  assert.ok([409, 422].includes(statuses[1]), `the second got ${statuses[1]}`);
});
assert.equal(sql("SELECT count(*) FROM methods"), "5");
console.log("ok  the admin route stores a method that is posted twice at once, once, and no bad one");

// The replicas are kept out while the row is inserted, so its notification is certainly lost.
sql("ALTER ROLE demo NOLOGIN");
sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = 'demo'");
assert.equal(listeners(), 0);
insertMethod("split_order");
for (const replica of replicas) assert.ok(!(await has(replica, "split_order")));
await publish("split_order", agents, replicas, () => sql("ALTER ROLE demo LOGIN"));
await publish("merge_orders", agents, replicas);
console.log("ok  listeners that reconnect catch up, and hear of the next change");

const placed = await replicas[0].call("invoke_tool", { name: "place_order", arguments: { sku: "MUG-2", quantity: 3 } });
process.kill(Number(firstPid), "SIGKILL");
await until("the first replica is gone", () => fetch(`${first}/health`).then(() => false, () => true));
assert.deepEqual(await answering(agents, call), agents.map(() => new Set([second])));
const { orderNumber } = placed.body;
assert.deepEqual((await agents[0].call("list_orders", {})).at(-1), placed.body);
assert.equal((await agents[0].call("cancel_order", { orderNumber })).status, "cancelled");
console.log("ok  calls go on when a replica is killed, with the orders that it took");

const newcomers = await connectAll();
await publish("reprint_invoice", newcomers, [replicas[1]]);
console.log("ok  so does list_changed, on new streams");

await Promise.all([...replicas, ...agents, ...newcomers].map((agent) => agent.client.close()));

// A task that one replica runs is read and cancelled on another, and fails when its replica dies.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { ALICE, until } from "./clients.mjs";

const [runner, other, runnerPid, database] = process.argv.slice(2);

async function request(base, method, params) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": { extensions: { "io.modelcontextprotocol/tasks": {} } },
  };
  const headers = {
    ...ALICE,
    "Content-Type": "application/json",
    "MCP-Protocol-Version": "2026-07-28",
    "Mcp-Method": method,
    "Mcp-Name": params.name ?? params.taskId,
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } });
  return (await (await fetch(`${base}/mcp`, { method: "POST", headers, body })).json()).result;
}

/** Starts a task on the runner, disturbs it, and gives its end as the other replica tells it. */
async function ending(disturb) {
  const { taskId } = await request(runner, "tools/call", { name: "find_empty_shelves" });
  await disturb(taskId);
  let task;
  await until("the task ends", async () => (task = await request(other, "tasks/get", { taskId })).status !== "working");
  return task;
}

assert.equal((await ending(() => {})).result.structuredContent.result[0].sku, "GRINDER-3");

// With these shelves the task takes over a minute, so it cannot end before it is disturbed.
const shelves = "INSERT INTO stock SELECT 'SHELF-' || n, 'Shelf', 1 FROM generate_series(1, 100) n";
execFileSync("psql", ["-Xq", database, "-c", shelves]);
assert.equal((await ending((taskId) => request(other, "tasks/cancel", { taskId }))).status, "cancelled");
console.log("ok  a task is read and cancelled on another replica");

const orphan = await ending(() => process.kill(Number(runnerPid), "SIGKILL"));
assert.deepEqual([orphan.status, orphan.error.code], ["failed", -32603]);
console.log("ok  a task whose replica is killed ends as failed");

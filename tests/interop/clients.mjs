// The official TypeScript clients, each connected to the demo as alice and listening for changes.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  ElicitRequestSchema,
  ResourceUpdatedNotificationSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";

export const ALICE = { Authorization: "Bearer alice" };

const IDENTITY = { name: "interop", version: "1.0.0" };
const capabilities = { elicitation: { form: {} } };
const ELICIT = "elicitation/create";
const UPDATED = "notifications/resources/updated";
const LIST_CHANGED = "notifications/tools/list_changed";

export const KINDS = [
  {
    label: "@modelcontextprotocol/client",
    revision: "2026-07-28",
    create: () => new Client(IDENTITY, { capabilities, versionNegotiation: { mode: "auto" } }),
    Transport: StreamableHTTPClientTransport,
    notification: LIST_CHANGED,
    update: UPDATED,
    question: ELICIT,
    subscribes: true,
  },
  {
    label: "@modelcontextprotocol/client",
    revision: "2025-11-25",
    create: () => new Client(IDENTITY, { capabilities, versionNegotiation: { mode: "legacy" } }),
    Transport: StreamableHTTPClientTransport,
    notification: LIST_CHANGED,
    update: UPDATED,
    question: ELICIT,
  },
  {
    label: "@modelcontextprotocol/sdk",
    revision: "2025-11-25",
    create: () => new ClientV1(IDENTITY, { capabilities }),
    Transport: TransportV1,
    notification: ToolListChangedNotificationSchema,
    update: ResourceUpdatedNotificationSchema,
    question: ElicitRequestSchema,
  },
];

export async function until(what, holds) {
  const deadline = Date.now() + 20_000;
  while (!(await holds())) {
    assert.ok(Date.now() < deadline, `gave up waiting until ${what}`);
    await sleep(25);
  }
}

export async function connect(kind, base) {
  const client = kind.create();
  const agent = {
    name: `${kind.label} on ${kind.revision}`,
    client,
    notices: 0,
    responses: [],
    updated: [],
    questions: [],
    // What its user says to each question.
    action: "accept",
    async call(name, args) {
      const result = await client.callTool({ name, arguments: args });
      assert.ok(!result.isError, `${name} failed: ${JSON.stringify(result)}`);
      return JSON.parse(result.content[0].text);
    },
    follow: (uri) =>
      kind.subscribes ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }),
    async search(query) {
      return (await agent.call("search_tools", { query })).results.map((card) => card.name);
    },
  };
  client.setNotificationHandler(kind.notification, () => void agent.notices++);
  client.setNotificationHandler(kind.update, ({ params }) => void agent.updated.push(params.uri));
  client.setRequestHandler(kind.question, ({ params }) => {
    agent.questions.push(params.message);
    return agent.action === "accept" ? { action: "accept", content: { confirm: true } } : { action: agent.action };
  });

  const transport = new kind.Transport(new URL("/mcp", base), {
    requestInit: { headers: ALICE },
    async fetch(url, init) {
      const response = await fetch(url, init);
      agent.responses.push({ method: init.method, ok: response.ok, headers: response.headers });
      return response;
    },
  });
  await client.connect(transport);
  assert.equal(transport.protocolVersion, kind.revision);

  if (kind.subscribes) {
    await client.listen({ toolsListChanged: true });
  } else {
    // The client opens this stream in the background, and would miss an earlier change.
    await until("the GET stream is open", () =>
      agent.responses.some(({ method, ok }) => method === "GET" && ok),
    );
  }
  return agent;
}

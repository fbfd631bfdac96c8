// Usage: oauth.mjs PROGRAM. It starts the program itself, which needs the issuer's URL.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { KINDS } from "./clients.mjs";
import { Issuer, newKey } from "./oauth-issuer.mjs";

const issuer = new Issuer();
await issuer.listen();
const [firstKey, secondKey, thirdKey] = [newKey(), newKey(), newKey()];
issuer.useKeys(firstKey);

issuer.isDown = true;
const server = spawn(process.argv[2], { env: { PORT: "0", ISSUER: issuer.url }, stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => server.kill());
process.on("SIGTERM", () => process.exit(1));
const [greeting] = await once(createInterface(server.stdout), "line");
const endpoint = new URL(greeting.split(" ").at(-1));
const otherResource = `${endpoint.origin}/other`;
issuer.resources = [endpoint.href, otherResource];
issuer.isDown = false;

async function check(name, body) {
  await body();
  console.log(`ok  ${name}`);
}

/** An official client that is told nothing but a URL, and its user. */
class Agent {
  kept = {};

  constructor(kind, url, user) {
    Object.assign(this, { kind, url, user });
    // The redirect is read, never followed.
    const redirectUrl = `${issuer.url}/callback`;
    const kept = this.kept;
    this.authProvider = {
      redirectUrl,
      clientMetadata: {
        client_name: "interop",
        redirect_uris: [redirectUrl],
        grant_types: ["authorization_code"],
        token_endpoint_auth_method: "none",
      },
      clientInformation: () => kept.client,
      saveClientInformation: (client) => void (kept.client = client),
      tokens: () => kept.tokens,
      saveTokens: (tokens) => void (kept.tokens = tokens),
      codeVerifier: () => kept.verifier,
      saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
      discoveryState: () => kept.discovery,
      saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
      redirectToAuthorization: (page) => void (kept.page = page),
    };
  }

  async connect() {
    this.transport = new this.kind.Transport(this.url, { authProvider: this.authProvider });
    this.client = this.kind.create();
    await this.client.connect(this.transport);
  }

  /** `attempt` must send the user to the issuer. Gives the scopes that the client asked for there. */
  async authorizeAfter(attempt) {
    this.kept.page = undefined;
    const error = await attempt().then(() => assert.fail("it passed without authorization"), (error) => error);
    if (!this.kept.page) throw error;
    const answer = await issuer.consent(this.kept.page, this.user);
    await this.transport.finishAuth(answer.get("code"), answer.get("iss"));
    return this.kept.page.searchParams.get("scope").split(" ").sort();
  }

  add = (text) => this.client.callTool({ name: "add_note", arguments: { text } });
  notes = async () => JSON.parse((await this.client.callTool({ name: "list_notes" })).content[0].text).map((note) => note.text);
  tools = async () => (await this.client.listTools()).tools.map((tool) => tool.name);
}

function post(token, method, params) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return fetch(endpoint, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) });
}
const statusOf = async (token) => (await post(token, "tools/list")).status;

const agents = KINDS.map((kind, index) => new Agent(kind, endpoint, `user-${index}`));
const label = ({ kind }) => `${kind.label} at ${kind.revision}`;

for (const agent of agents) {
  await check(`${label(agent)}: the first 401 leads to a token that reads`, async () => {
    assert.deepEqual(await agent.authorizeAfter(() => agent.connect()), ["notes:read"]);
    await agent.connect();
    assert.deepEqual(await agent.notes(), []);
    assert.deepEqual(await agent.tools(), ["add_note", "list_notes", "read_result"]);
  });

  await check(`${label(agent)}: a 403 leads to a token that writes, and still reads`, async () => {
    assert.deepEqual(await agent.authorizeAfter(() => agent.add("milk")), ["notes:read", "notes:write"]);
    assert.ok(!(await agent.add("milk")).isError);
    assert.deepEqual(await agent.notes(), ["milk"]);
  });

  await check(`${label(agent)}: it signs in at a narrowed URL`, async () => {
    const reader = new Agent(agent.kind, new URL("?read_only=true", endpoint), agent.user);
    await reader.authorizeAfter(() => reader.connect());
    await reader.connect();
    assert.deepEqual(await reader.tools(), ["list_notes", "read_result"]);
    assert.deepEqual(await reader.notes(), ["milk"]);
    await reader.client.close();
  });
}

/** The provider's answer to a code flow of our own, with a client that it already knows. */
async function tokensFor(scope, resource = endpoint.href) {
  const { kept, authProvider } = agents[0];
  const shared = { client_id: kept.client.client_id, redirect_uri: authProvider.redirectUrl, resource };
  const code_verifier = "v".repeat(43);
  const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");
  const asked = { ...shared, scope, response_type: "code", code_challenge, code_challenge_method: "S256" };
  const answer = await issuer.consent(`${issuer.url}/auth?${new URLSearchParams(asked)}`, "admin");
  const body = new URLSearchParams({ ...shared, grant_type: "authorization_code", code: answer.get("code"), code_verifier });
  const response = await fetch(`${issuer.url}/token`, { method: "POST", body });
  assert.equal(response.status, 200);
  return response.json();
}

await check("a scope shows the tool that it is for", async () => {
  const { result } = await (await post((await tokensFor("notes:admin")).access_token, "tools/list")).json();
  assert.ok(result.tools.some((tool) => tool.name === "purge_notes"));
});

await check("the provider's token for another resource gets 401", async () => {
  assert.equal(await statusOf((await tokensFor("notes:read", otherResource)).access_token), 401);
});

await check("a new key works beside the old one", async () => {
  issuer.useKeys(secondKey, firstKey);
  const token = (await tokensFor("notes:read")).access_token;
  assert.equal(JSON.parse(Buffer.from(token.split(".")[0], "base64url")).kid, secondKey.kid);
  assert.equal(await statusOf(token), 200);
  for (const agent of agents) assert.deepEqual(await agent.notes(), ["milk"]);
});

await check("known tokens work while the issuer is down", async () => {
  issuer.isDown = true;
  assert.deepEqual(await agents[0].notes(), ["milk"]);
  issuer.isDown = false;
});

await check("when their key is withdrawn, the clients get new tokens and go on", async () => {
  issuer.useKeys(thirdKey);
  // Tokens that fit no key cause one fetch in five seconds.
  await sleep(5000);
  assert.equal(await statusOf((await tokensFor("notes:read")).access_token), 200);
  for (const agent of agents) {
    assert.equal(await statusOf(agent.kept.tokens.access_token), 401);
    await agent.authorizeAfter(() => agent.notes());
    assert.deepEqual(await agent.notes(), ["milk"]);
  }
});
process.exit(0);

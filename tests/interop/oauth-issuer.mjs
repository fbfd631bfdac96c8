// oidc-provider on loopback, and a user who signs in to it and consents to everything.
import assert from "node:assert/strict";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

import Provider, { errors } from "oidc-provider";

export function newKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

/** Clients and grants are here, so that they outlive a change of keys. */
const records = new Map();
const adapter = (model) => ({
  upsert: async (id, payload) => void records.set(`${model}:${id}`, payload),
  find: async (id) => records.get(`${model}:${id}`),
  findByUid: async (uid) => [...records].find(([key, { uid: own }]) => key.startsWith(model) && own === uid)?.[1],
  consume: async (id) => void (records.get(`${model}:${id}`).consumed = Math.floor(Date.now() / 1000)),
  destroy: async (id) => void records.delete(`${model}:${id}`),
  revokeByGrantId: async (id) => records.forEach(({ grantId }, key) => grantId === id && records.delete(key)),
});

export class Issuer {
  /** The resources for which tokens are issued. */
  resources = [];
  isDown = false;
  #answer;
  #server = createServer((request, response) =>
    this.isDown ? request.socket.destroy() : this.#answer(request, response),
  );

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** Publishes these keys, and signs with the first. The provider reads its keys only at start. */
  useKeys(...keys) {
    const provider = new Provider(this.url, {
      adapter,
      jwks: { keys },
      cookies: { keys: ["interop"] },
      // A client registers with the scopes of the first challenge, and is held to those of this list.
      scopes: ["openid", "notes:read"],
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      features: {
        registration: { enabled: true },
        resourceIndicators: {
          enabled: true,
          getResourceServerInfo: (_, resource) => {
            if (!this.resources.includes(resource)) throw new errors.InvalidTarget();
            return { scope: "notes:read notes:write notes:admin", accessTokenFormat: "jwt" };
          },
        },
      },
    });
    this.#answer = provider.callback();
  }

  /** Stands in for the browser: fills in the provider's forms, and gives the last redirect's query. */
  async consent(page, login) {
    const cookies = new Map();
    let [url, form] = [new URL(page), undefined];
    while (url.pathname !== "/callback") {
      assert.equal(url.origin, this.url);
      const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
      const response = await fetch(url, { method: form ? "POST" : "GET", body: form, headers: { cookie }, redirect: "manual" });
      for (const line of response.headers.getSetCookie()) cookies.set(...line.match(/^([^=]+)=([^;]*)/).slice(1));
      const html = await response.text();
      assert.ok(response.status < 400, html);
      const prompt = html.match(/name="prompt" value="(\w+)"/)?.[1];
      form = prompt && new URLSearchParams({ prompt, login, password: "any" });
      if (!form) url = new URL(response.headers.get("location"), url);
    }
    assert.ok(url.searchParams.has("code"), url.href);
    return url.searchParams;
  }
}

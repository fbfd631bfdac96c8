// An authorization server on loopback, whose one user consents to everything. It checks what
// OAuth 2.1 has it check: the client, the redirect, PKCE, the resource, and that a code is used once.
import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const newKeys = () => generateKeyPairSync("ec", { namedCurve: "P-256" });
export const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
export const challengeOf = (verifier) => createHash("sha256").update(verifier).digest("base64url");
export const now = () => Math.floor(Date.now() / 1000);

export class Issuer {
  /** The one resource for which tokens are issued. */
  resource;
  #keys = newKeys();
  #clients = new Map();
  #codes = new Map();
  #server = createServer(async (request, response) => {
    const url = new URL(request.url, this.url);
    const [status, body, headers] = this.#answer(url, await text(request));
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(JSON.stringify(body));
  });

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  get jwks() {
    return { keys: [{ ...this.#keys.publicKey.export({ format: "jwk" }), kid: "1", alg: "ES256" }] };
  }

  /** A token that is valid, but for what `changes` and `key` do to it. */
  mint(changes, key = this.#keys.privateKey) {
    const claims = { iss: this.url, aud: this.resource, sub: "user-1", exp: now() + 600, ...changes };
    const signed = `${encode({ alg: "ES256", kid: "1", typ: "at+jwt" })}.${encode(claims)}`;
    const signature = sign("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" });
    return `${signed}.${signature.toString("base64url")}`;
  }

  #answer(url, body) {
    switch (url.pathname) {
      case "/.well-known/oauth-authorization-server":
        return [200, this.#metadata()];
      case "/register": {
        const client = { ...JSON.parse(body), client_id: randomUUID() };
        this.#clients.set(client.client_id, client);
        return [201, client];
      }
      case "/authorize":
        return this.#authorize(Object.fromEntries(url.searchParams));
      case "/token":
        return this.#token(Object.fromEntries(new URLSearchParams(body)));
      default:
        return [404, {}];
    }
  }

  #metadata() {
    return {
      issuer: this.url,
      authorization_endpoint: `${this.url}/authorize`,
      token_endpoint: `${this.url}/token`,
      registration_endpoint: `${this.url}/register`,
      response_types_supported: ["code"],
      grant_types_supported: ["authorization_code"],
      code_challenge_methods_supported: ["S256"],
      token_endpoint_auth_methods_supported: ["none"],
    };
  }

  #authorize(asked) {
    const isRegistered = this.#clients.get(asked.client_id)?.redirect_uris.includes(asked.redirect_uri);
    const hasPkce = asked.code_challenge && asked.code_challenge_method === "S256";
    if (!isRegistered || !hasPkce || asked.response_type !== "code") return refuse("invalid_request");
    if (asked.resource !== this.resource) return refuse("invalid_target");
    const code = randomUUID();
    this.#codes.set(code, asked);
    const back = new URL(asked.redirect_uri);
    back.searchParams.set("code", code);
    if (asked.state) back.searchParams.set("state", asked.state);
    return [302, {}, { location: back.href }];
  }

  #token(sent) {
    const grant = this.#codes.get(sent.code);
    this.#codes.delete(sent.code);
    if (sent.grant_type !== "authorization_code") return refuse("unsupported_grant_type");
    const isSameClient = grant && ["client_id", "redirect_uri"].every((key) => sent[key] === grant[key]);
    if (!isSameClient || challengeOf(sent.code_verifier ?? "") !== grant.code_challenge) {
      return refuse("invalid_grant");
    }
    if (sent.resource !== grant.resource) return refuse("invalid_target");
    const access_token = this.mint({ aud: grant.resource, scope: grant.scope });
    return [200, { access_token, token_type: "Bearer", expires_in: 600, scope: grant.scope }];
  }
}

const refuse = (error) => [400, { error }];

// An identity provider for Seckill::Issuer: oidc-provider over HTTPS, and jose for single tokens.
// The tests steer it over a second port, with POST /COMMAND and a JSON body.
//
//     node issuer.js CERTIFICATE KEY

import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { json } from "node:stream/consumers";
import * as jose from "jose";
import Provider from "oidc-provider";

const CLIENT = { client_id: "sale", client_secret: "hush", redirect_uris: ["https://shop.example/back"] };
const [cert, key] = process.argv.slice(2).map((path) => readFileSync(path));
const keys = new Map();
let provider;
let trouble;

const troubles = {
  error: (response) => response.writeHead(500).end('{"keys": []}'),
  page: (response) => response.end("<h1>Back soon</h1>"),
  apology: (response) => response.end('{"error": "try later"}'),
  empty: (response) => response.end('{"keys": []}'),
  later: (response) => response.writeHead(429, { "retry-after": "600" }).end(),
  flood: (response) => response.end(" ".repeat(300_000) + '{"keys": []}'),
  silence: () => {},
};

async function signInAsHinted(request, response) {
  const accountId = (await provider.interactionDetails(request, response)).params.login_hint;
  const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
  grant.addOIDCScope("openid email");
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `127.0.0.1:${server.address().port}`;
}

const issuer = `https://${await listen(https.createServer({ cert, key }, (request, response) => {
  if (trouble && request.url === "/jwks") troubles[trouble](response);
  else if (request.url.startsWith("/interaction/")) signInAsHinted(request, response);
  else provider.callback()(request, response);
}))}`;

/** Goes through the authorization code flow as a browser would, and resolves to the code. */
async function authorize(buyer) {
  const query = { client_id: CLIENT.client_id, response_type: "code", scope: "openid email", login_hint: buyer };
  const cookies = [];
  let url = new URL(`/auth?${new URLSearchParams(query)}`, issuer);
  while (url.origin === issuer) {
    const response = await fetch(url, { redirect: "manual", headers: { cookie: cookies.join("; ") } });
    if (!response.headers.has("location")) throw new Error(await response.text());
    cookies.unshift(...response.headers.getSetCookie().map((cookie) => cookie.split(";")[0]));
    url = new URL(response.headers.get("location"), issuer);
  }
  return url.searchParams.get("code");
}

const commands = {
  async key({ kid, alg }) {
    const pair = alg === "HS256" ? { privateKey: await jose.generateSecret(alg) } : await jose.generateKeyPair(alg);
    keys.set(kid, { alg, ...pair });
    const jwk = { kid, ...(await jose.exportJWK(pair.publicKey ?? pair.privateKey)) };
    return { jwk, pem: pair.publicKey && (await jose.exportSPKI(pair.publicKey)), private: pair.publicKey && (await jose.exportPKCS8(pair.privateKey)) };
  },

  sign({ kid, header, claims }) {
    const { alg, privateKey } = keys.get(kid);
    return new jose.CompactSign(Buffer.from(claims)).setProtectedHeader({ alg, ...(header ?? { kid }) }).sign(privateKey);
  },

  // The first key signs.
  async publish({ kids }) {
    const jwks = await Promise.all(kids.map(async (kid) => ({ kid, ...(await jose.exportJWK(keys.get(kid).privateKey)) })));
    provider = new Provider(issuer, {
      clients: [{ ...CLIENT, id_token_signed_response_alg: keys.get(kids[0]).alg }],
      jwks: { keys: jwks },
      claims: { email: ["email_verified"] },
      conformIdTokenClaims: false,
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => false },
      findAccount: (context, sub) => ({ accountId: sub, claims: () => ({ sub, email_verified: sub !== "unverified" }) }),
    });
  },

  async signIn({ buyer }) {
    const response = await fetch(`${issuer}/token`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`${CLIENT.client_id}:${CLIENT.client_secret}`)}` },
      body: new URLSearchParams({ grant_type: "authorization_code", code: await authorize(buyer) }),
    });
    return (await response.json()).id_token;
  },

  trouble({ kind }) {
    trouble = kind;
  },
};

const control = await listen(http.createServer(async (request, response) => {
  response.end(JSON.stringify({ value: await commands[request.url.slice(1)](await json(request)) }));
}));
console.log(`ready ${issuer} http://${control}`);

// A shop's webhook receiver, which verifies each post with Standard Webhooks' own library. It prints
// a line of JSON for each, and is told by a PUT how to answer. See test/lib/Seckill/Receiver.pm.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";

/** `answers` has a status, or "hang", for a buyer's name or for "*". */
let rules = { secret: process.argv[2], answers: {} };
const hanging = [];

function verified(body, headers) {
  try {
    return new Webhook(rules.secret).verify(body, headers);
  } catch {
    return undefined;
  }
}

async function receive(request, response) {
  const body = await text(request).catch(() => "");
  if (request.method === "PUT") {
    rules = { ...rules, ...JSON.parse(body) };
    for (const waiting of hanging.splice(0)) waiting.writeHead(rules.answers.hanging ?? 204).end();
    return response.end();
  }
  const event = verified(body, request.headers);
  const answer = event ? rules.answers[event.data.buyer_id] ?? rules.answers["*"] ?? 204 : 401;
  console.log(JSON.stringify({ id: request.headers["webhook-id"], path: request.url, media: request.headers["content-type"], answer, ...event }));
  if (answer === "hang") hanging.push(response);
  else response.writeHead(answer, { location: "/elsewhere" }).end();
}

// With a certificate and its key it speaks HTTPS, and takes one post on each connection.
const [cert, key] = process.argv.slice(3).map((path) => readFileSync(path));
const server = cert ? Object.assign(createSecureServer({ cert, key }, receive), { maxRequestsPerSocket: 1 }) : createServer(receive);
server.listen(0, "127.0.0.1", () => console.log(`ready ${cert ? "https" : "http"}://127.0.0.1:${server.address().port}`));

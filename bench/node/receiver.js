// A webhook receiver that takes 50 ms over each post. A GET tells how many it has answered.

import { createServer } from "node:http";

const DELAY_MS = 50;
let answered = 0;

const server = createServer((request, response) => {
  if (request.method === "GET") return response.end(`${answered}`);
  request.resume();
  setTimeout(() => {
    answered++;
    response.writeHead(204).end();
  }, DELAY_MS);
}).listen(0, "127.0.0.1", () => console.log(`ready http://127.0.0.1:${server.address().port}`));

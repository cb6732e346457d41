// Reads from a gateway that may be in the middle of a rush.

import { request } from "/common/api.js";
import { forgetSource, noteConnection, noteOverdue } from "/common/connection.js";
import { sleep } from "/common/timing.js";

const LONGEST_PAUSE_MS = 8000;
const OVERDUE_MS = 4000;

/** @param {Reply} reply */
export const isTransient = ({ status }) => status === 0 || status === 429 || status >= 500;

/**
 * Waits as long as the gateway asked, and longer after each failure. The random part keeps a
 * crowd that was refused together from coming back together.
 * @param {Reply} reply
 * @param {number} attempt from 0
 */
export function backOff(reply, attempt) {
  const pauseMs = Math.min(Math.max(reply.retryAfterMs, 250 * 2 ** attempt), LONGEST_PAUSE_MS);
  return sleep(pauseMs * (1 + Math.random() / 2));
}

/**
 * Asks until there is a real answer, or the signal aborts. Meanwhile the page says that it is out of date.
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
export async function load(path, signal) {
  const source = Symbol(path);
  const overdue = setTimeout(() => signal?.aborted || noteOverdue(source), OVERDUE_MS);
  const forget = () => forgetSource(source);
  signal?.addEventListener("abort", forget);
  let reply;
  for (let attempt = 0; ; attempt++) {
    reply = await request("GET", path);
    if (signal?.aborted) break;
    noteConnection(reply, source);
    if (!isTransient(reply)) break;
    await backOff(reply, attempt);
  }
  clearTimeout(overdue);
  signal?.removeEventListener("abort", forget);
  return reply;
}

/**
 * Reads a list from its start, for at most so many pages.
 * @param {string} path
 * @param {number} pageCount
 * @param {AbortSignal | undefined} signal
 * @param {typeof load} read
 * @returns {Promise<any[] | undefined>} the pages, unless one was refused
 */
export async function loadPages(path, pageCount, signal, read = load) {
  const pages = [];
  for (let query = ""; ; ) {
    const reply = await read(path + query, signal);
    if (!reply.ok) return undefined;
    if (pages.push(reply.body) >= pageCount || !reply.body.next) return pages;
    query = `${path.includes("?") ? "&" : "?"}after=${encodeURIComponent(reply.body.next)}`;
  }
}

// Keeps a part of the page up to date with a route, and owns up when it cannot.

import { forgetSource, noteConnection, noteOverdue } from "/common/connection.js";
import { h, setText } from "/common/dom.js";
import { repeat } from "/common/timing.js";
import { actionButton } from "/common/widgets.js";
import { call, complaintAboutReading, edits, withQuery } from "./backend.js";
import { t } from "./words.js";

const OVERDUE_MS = 4000;
const LONGEST_REST_MS = 30_000;

/**
 * @typedef {object} Following
 * @property {() => string} path
 * @property {AbortSignal} signal
 * @property {(reply: Reply) => void} use is given each successful reply
 * @property {(reply?: Reply) => void} [miss] is told of a refusal, or that a reply is overdue
 * @property {import("./backend.js").RequestOptions["read"]} [read]
 * @property {number} [pauseMs]
 * @property {number} [restMs] a longer pause, taken only after a success
 * @property {boolean} [ignoresEdits] for samples, which must be evenly spaced
 * @property {() => boolean} [isCostly] then it may take long, and rests for ten times as long as it took
 * @property {() => boolean} [isInUse] then it changes only when asked to
 */

/**
 * Reads now, after each pause and after each of the operator's edits. Returns what reads at once.
 * @param {Following} following
 */
export function follow({ path, signal, use, miss, read, pauseMs = 2000, restMs = 0, ignoresEdits, isCostly, isInUse }) {
  const source = Symbol();
  let lastAsked = 0;
  let isBehind = true;
  let restUntil = 0;

  async function refresh(isAsked = true) {
    const asked = ++lastAsked;
    const isLatest = () => asked === lastAsked && !signal.aborted;
    const startedAt = performance.now();
    const overdue = setTimeout(() => {
      if (!isLatest() || isCostly?.()) return;
      noteOverdue(source);
      miss?.();
    }, OVERDUE_MS);
    isBehind ||= isAsked;
    const reply = await call("GET", path(), { read });
    clearTimeout(overdue);
    if (!isLatest()) return;
    noteConnection(reply, source);
    if (!reply.ok) miss?.(reply);
    else if (isBehind || !isInUse?.()) use(reply);
    isBehind = !reply.ok;
    const now = performance.now();
    restUntil = now + Math.max(restMs, isCostly?.() ? Math.min(10 * (now - startedAt), LONGEST_REST_MS) : 0);
  }

  signal.addEventListener("abort", () => forgetSource(source));
  if (!ignoresEdits) edits.addEventListener("change", () => refresh(), { signal });
  repeat(() => (isBehind || (performance.now() > restUntil && !isInUse?.())) && refresh(false), pauseMs, signal);
  return () => refresh();
}

/**
 * Follows one page of a list.
 * @param {string} path
 * @param {() => Parameters<typeof withQuery>[1]} query
 * @param {Omit<Following, "path">} following
 */
export function followPages(path, query, following) {
  /** @type {string[]} the cursor of each page that was turned to */
  let cursors = [];
  let next = "";
  const earlier = actionButton(t("previous"), () => (cursors.pop(), refresh()));
  const later = actionButton(t("next"), () => (next !== cursors.at(-1) && cursors.push(next), refresh()));
  for (const button of [earlier, later]) {
    button.hidden = true;
    button.toggleAttribute("data-repeats");
  }
  const refresh = follow({
    ...following,
    path: () => withQuery(path, { ...query(), after: cursors.at(-1) }),
    use(reply) {
      next = reply.body.next ?? "";
      later.hidden = !next;
      earlier.hidden = cursors.length === 0;
      following.use(reply);
    },
  });
  return {
    buttons: h("div", { class: "buttons pager" }, earlier, later),
    /** For when the query has changed. */
    restart: () => ((cursors = []), refresh()),
  };
}

/**
 * Follows a route on which a whole view depends. Returns a line that says why it is not shown.
 * @param {Following} following
 */
export function followWhole(following) {
  const line = h("p", { class: "notice", role: "status" }, t("reading"));
  follow({
    ...following,
    use: (reply) => (setText(line, ""), following.use(reply)),
    miss(reply) {
      line.classList.toggle("bad", Boolean(reply));
      if (reply) setText(line, `${t("cannotRead")} ${complaintAboutReading(reply)}`);
      following.miss?.(reply);
    },
  });
  return line;
}

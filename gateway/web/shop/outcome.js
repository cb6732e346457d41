// What a request came to, and the notice that says so for as long as it is true.

import { h, setText } from "/common/dom.js";
import { formatDuration } from "/common/format.js";
import { stateNow } from "./clock.js";
import { session } from "./session.js";
import { t } from "./words.js";

/** How far a page can be behind the database: the gateway's cache, a proxy's, and a poll. */
const LAG_MS = 5000;

const GOOD = ["ok", "replayed", "no_line"];
const UNCERTAIN = ["buying", "unknown", "unsure", "not_found", "price_changed", "entry_required"];

/** The buyer closed a dialog, or another part of the page has the news. */
const SILENT = ["abandoned", "entered"];

/**
 * The refusals that describe a sale, each with whether the page shows that it still does.
 * @type {Record<string, (wish: Wish) => boolean>}
 */
const ABOUT_THE_SALE = {
  paused: ({ sale }) => stateNow(sale) === "paused",
  not_started: ({ sale }) => stateNow(sale) === "scheduled",
  ended: ({ sale }) => stateNow(sale) === "ended",
  sold_out: ({ sale }) => ["all_held", "sold_out"].includes(stateNow(sale)),
  insufficient_stock: ({ sale, quantity }) => sale.available > 0 && sale.available < quantity,
  entry_required: ({ sale }) => sale.line_first !== false,
  no_line: ({ sale }) => stateNow(sale) === "open",
  // Once the page has the new price, the till says what it was and what it is.
  price_changed: () => false,
};

/** @param {Outcome} [outcome] */
export const isWin = (outcome) => outcome?.result === "ok" || outcome?.result === "replayed";

/**
 * @param {Reply} reply
 * @returns {Outcome}
 */
export function outcomeOf({ status, body, retryAfterMs }) {
  if (status === 401) return { result: "signed_out" };
  if (status === 429) return { result: "rate_limited", retryAfterMs };
  return { result: "failed", ...body };
}

/** @param {Outcome} outcome */
export function describe({ result, reason, retryAfterMs = 0 }) {
  const seconds = retryAfterMs / 1000;
  if (seconds > 5) return t("waitFor", { duration: formatDuration(seconds > 60 ? 60 * Math.ceil(seconds / 60) : seconds) });
  return t.find(`result.${result}.${reason}`) ?? t.find(`result.${result}`) ?? t("result.failed");
}

/**
 * For a change other than a purchase, whose own words would speak of buying.
 * @param {Outcome} outcome
 */
export const asChange = (outcome) =>
  ({ ...outcome, result: { unknown: "unsure", overloaded: "failed" }[outcome.result] ?? outcome.result });

/** @param {Outcome} outcome */
export const toneOf = ({ result }) => (GOOD.includes(result) ? "good" : UNCERTAIN.includes(result) ? "warn" : "bad");

/** @param {Outcome} outcome */
export const isSilent = ({ result }) => SILENT.includes(result);

/**
 * A retry can find an order that has since lapsed or been cancelled.
 * @template {Outcome} T
 * @param {T} outcome
 */
export const asItStands = (outcome) =>
  (isWin(outcome) && ["expired", "cancelled"].includes(outcome.state ?? "") ? { ...outcome, result: "lapsed" } : outcome);

/**
 * @param {Outcome} outcome
 * @param {number} ageMs
 * @param {Wish[]} wishes
 */
function isStillTrue({ result, retryAfterMs }, ageMs, wishes) {
  if (result === "signed_out") return !session.buyer;
  if (retryAfterMs) return ageMs < Math.max(retryAfterMs, LAG_MS);
  return result in ABOUT_THE_SALE ? wishes.some(ABOUT_THE_SALE[result]) : true;
}

export function outcomeNotice() {
  const element = h("p", { class: "notice", role: "status", tabindex: -1 });
  /** @type {{outcome: Outcome, since: number, wasConfirmed: boolean} | undefined} */
  let held;

  return {
    element,
    outcome: () => held?.outcome,

    /** @param {Outcome} [outcome] none clears it */
    set(outcome) {
      held = outcome && !isSilent(outcome) ? { outcome: asItStands(outcome), since: performance.now(), wasConfirmed: false } : undefined;
    },

    /**
     * Drops what is no longer true. A refusal is newer than what the page knows of the sale, so it
     * stays until the page has caught up with it, or has had the time to.
     * @param {Wish[]} wishes
     */
    review(wishes) {
      if (!held) return;
      const ageMs = performance.now() - held.since;
      if (isStillTrue(held.outcome, ageMs, wishes)) held.wasConfirmed = true;
      else if (held.wasConfirmed || ageMs > LAG_MS) held = undefined;
    },

    /** @type {(tone: string, text: string) => void} */
    draw(tone, text) {
      element.className = `notice ${tone}`;
      setText(element, text);
    },
  };
}

// Follows the buyer's standing in each product: their entries in its line, and their invitation.
//
// That is private, so it costs a query, and a line can hold a million. It is therefore read once,
// and again only when the public, cached answers suggest that it has changed. All views share it.

import { sleep } from "/common/timing.js";
import { asOfNow, comingStart, serverNow, stateNow } from "./clock.js";
import { drawRecord } from "./draw-record.js";
import { insist } from "./send.js";
import { loadOwn, session } from "./session.js";

/** A turn is near from this many places away. */
const NEAR = 10;

/** While it is, a change that the public figures hide is found within this time. */
const RECHECK_MS = 30_000;

/** After a draw everyone wants their place. They spread out to this rate, for at most this long. */
const ASKERS_PER_MS = 5;
const LONGEST_SPREAD_MS = 30_000;

/** @type {Standing} */
const NONE = { entries: [], invitation: null, orders: [], serving: 0 };

/** @param {Sale} sale */
export const takesInvitations = (sale) => sale.invite_only || comingStart(sale) !== null;

/**
 * The sale as it is for this buyer: an invitation has an opening of its own.
 * @param {Sale} sale
 * @param {Standing["invitation"]} invitation
 * @returns {Sale}
 */
export function asInvited(sale, invitation) {
  if (!invitation || !takesInvitations(sale) || ["paused", "ended"].includes(sale.state)) return sale;
  const starts_at = invitation.starts_at ?? new Date(0).toISOString();
  const is_presale = Date.parse(starts_at) < Date.parse(comingStart(sale) ?? "");
  if (!is_presale && !sale.invite_only) return sale;
  const gone = sale.held > 0 ? "all_held" : "sold_out";
  return { ...sale, starts_at, invited_at: starts_at, is_presale, state: sale.available > 0 ? "scheduled" : gone };
}

/** @type {(standing: Pick<Standing, "entries">) => Order[]} the orders that the line made for the buyer */
export const offersIn = ({ entries }) => entries.flatMap(({ order }) => (order ? [asOfNow(order)] : []));

/** @type {(standing: Pick<Standing, "entries">) => Order | undefined} */
export const liveOffer = (standing) => offersIn(standing).find(({ state }) => state === "held");

/** @param {Standing} standing */
export const hasBought = ({ orders }) => orders.map(asOfNow).some(({ state }) => state === "held" || state === "confirmed");

/**
 * Those public facts whose change could mean that the entries have changed.
 * @param {Standing} standing
 * @param {Product} product
 * @param {boolean} isDrawn
 */
function signsFor(standing, { whole, members }, isDrawn) {
  const serving = whole.serving ?? 0;
  return JSON.stringify(standing.entries.map(({ state, place, ahead, sale_id }) => {
    const sale = members.find((member) => member.sale_id === sale_id) ?? whole;
    const figures = [sale.held, sale.sold, sale.waiting, Math.floor(serverNow() / RECHECK_MS)];
    // A line takes back those whom it had passed, if it is restocked or reopened.
    if (state === "passed") return stateNow(sale);
    if (state === "offered") return liveOffer(standing) ? figures : null;
    if (state !== "waiting") return null;
    if (place === null) return isDrawn;
    if (Math.min(place - serving, ahead ?? Infinity) <= NEAR) return [place <= serving, ...figures];
    // The length of a group's line says little about those ahead for one member.
    return sale !== whole && sale.waiting <= (ahead ?? -1) ? sale.waiting : null;
  }));
}

/**
 * @param {string} id
 * @returns {Promise<Omit<Standing, "serving"> | undefined>}
 */
async function loadStanding(id) {
  const reply = await loadOwn(`/v1/sales/${id}/entry`);
  if (!reply.ok) return undefined;
  // Whether a turn still means anything depends on what the buyer has done with it.
  const hasHadTurn = reply.body.entries.some((/** @type {Entry} */ { state }) => state === "admitted" || state === "offered");
  return { ...reply.body, orders: (hasHadTurn && (await loadOwn(`/v1/sales/${id}/orders`)).body.orders) || [] };
}

/** @typedef {ReturnType<typeof follower>} Follower */

/** @param {string} id the product's */
function follower(id) {
  const draw = drawRecord(id);
  /** @type {Product | undefined} */
  let product;
  /** @type {Standing | undefined} */
  let standing;
  /** @type {string | undefined} */
  let signsWhenRead;
  let lastAsked = 0;
  let isAsking = false;

  async function refresh(delayMs = 0) {
    const [before, isDrawn] = [product, draw.isDrawn()];
    if (!session.buyer || !before || (before.whole.allocation === "first_come" && !takesInvitations(before.whole))) return;
    const asked = ++lastAsked;
    isAsking = true;
    if (delayMs) await sleep(delayMs);
    const read = await loadStanding(id);
    if (asked !== lastAsked) return;
    isAsking = false;
    standing = read ? { ...read, serving: before.whole.serving ?? 0 } : standing ?? NONE;
    signsWhenRead = signsFor(standing, before, isDrawn);
    if (read) draw.noteEntries(read.entries, before.whole);
    standings.changes.dispatchEvent(new Event("change"));
  }

  function review() {
    if (!product || isAsking || signsFor(standing ?? NONE, product, draw.isDrawn()) === signsWhenRead) return;
    const spreadMs = standing?.entries[0]?.place === null ? Math.min(product.whole.waiting / ASKERS_PER_MS, LONGEST_SPREAD_MS) : 0;
    refresh(spreadMs * Math.random());
  }

  return {
    id,
    draw,
    refresh,
    product: () => product,
    isRead: () => standing !== undefined,
    get: () => standing ?? NONE,

    /** @param {Product | undefined} latest public answer, or none if the product is gone */
    update(latest) {
      product = latest;
      if (product) draw.refresh(product.whole).then(review);
      if (!standing) review();
    },

    async leave() {
      // A read that is under way would still show the ticket as waiting.
      lastAsked++;
      isAsking = true;
      draw.noteLeaving();
      const outcome = await insist("DELETE", `/v1/sales/${id}/entry`);
      const reading = refresh();
      if (outcome.result === "left") await reading;
      return outcome;
    },

    forget() {
      lastAsked++;
      isAsking = false;
      standing = signsWhenRead = undefined;
    },
  };
}

/** @type {Map<string, Follower>} */
const followers = new Map();

/** @param {string} id a product's */
export function standingIn(id) {
  if (!followers.has(id)) followers.set(id, follower(id));
  return /** @type {Follower} */ (followers.get(id));
}

export const standings = {
  /** Fires "change" when one has been read. */
  changes: new EventTarget(),
  all: () => [...followers.values()],

  /** For when the buyer's orders have changed. */
  refreshTurns: () => followers.forEach((each) => each.get().entries.some(({ state }) => state === "offered" || state === "admitted") && each.refresh()),
};

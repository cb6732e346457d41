// How a sale with a line is won, and where the buyer stands in it.

import { h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount, formatDuration, formatTime } from "/common/format.js";
import { actionButton, ask } from "/common/widgets.js";
import { isToCome, stateNow } from "./clock.js";
import { hasTurn } from "./lines.js";
import { asChange, describe } from "./outcome.js";
import { part } from "./product.js";
import { hasBought, liveOffer, offersIn } from "./standing.js";
import { t } from "./words.js";

/** @typedef {import("./standing.js").Follower} Follower */

/** @param {Sale} sale */
function rulesOf(sale) {
  const { allocation, pace, beacon } = sale;
  const opening = isToCome(sale.opens_at) && sale.opens_at;
  const hold = sale.offer_hold ?? sale.hold;
  if (allocation === "first_come" || stateNow(sale) === "ended") return [];
  return [
    t(`how.${allocation}`),
    allocation === "waitlist" ? t("rule.waitlist") : opening ? t("rule.anyTime", { time: formatTime(opening) }) : t("rule.behind"),
    opening && allocation !== "waitlist" && t("rule.shuffle"),
    opening && beacon && t("rule.beacon", { beacon }),
    pace !== null && t("rule.pace", { count: formatCount(pace) }),
    allocation !== "room" && hold !== null && t("rule.offer", { duration: formatDuration(hold) }),
    t("rule.kept"),
  ];
}

export const lineRules = () =>
  part(h("section", { class: "rules" }), rulesOf, ([title, ...rules]) =>
    title ? [h("h2", {}, title), h("ul", { class: "terms" }, ...rules.map((rule) => rule && h("li", {}, rule)))] : []);

/**
 * The members that would do for the entry.
 * @param {Entry} entry
 * @param {Product} product
 */
const membersFor = (entry, { whole, members }) =>
  members.filter((member) => whole.allocation === "room" || [member.sale_id, whole.sale_id].includes(entry.sale_id));

/**
 * The entries that can still be served. The page sees a sale end before it has read that they are passed.
 * @type {(entries: Entry[], product: Product) => Entry[]}
 */
const stillWaiting = (entries, product) =>
  entries.filter((entry) => entry.state === "waiting" && membersFor(entry, product).some((member) => stateNow(member) !== "ended"));

/**
 * The most that can be ahead: the count when the entry was read, or less if the public figures show it.
 * @param {Entry[]} waiting
 * @param {Product} product
 */
function mostAhead(waiting, product) {
  const { whole, isGroup } = product;
  const isInStrictOrder = whole.allocation === "room" || (!isGroup && whole.per_buyer === 1);
  const unserved = (waiting[0].place ?? 0) - (isInStrictOrder ? whole.serving ?? 0 : 0);
  return Math.max(0, Math.min(Math.max(...waiting.map(({ ahead }) => ahead ?? Infinity)), unserved - 1, whole.waiting - 1));
}

/**
 * @param {Entry[]} waiting
 * @param {Follower} follower
 * @param {Product} product
 * @returns {[tone: string, text: string]}
 */
function newsOfWaiting(waiting, follower, product) {
  const { whole } = product;
  const [{ place }] = waiting;
  const states = waiting.flatMap((entry) => membersFor(entry, product)).map(stateNow).filter((state) => state !== "ended");
  const areAll = (/** @type {SaleState[]} */ ...wanted) => states.every((state) => wanted.includes(state));
  if (place === null) return ["good", t(isToCome(whole.opens_at) ? "line.entered" : whole.beacon ? "line.awaitingBeacon" : "line.drawing")];
  // The turn may have come since the entry was read, and a winner must not hear that they lost.
  if (place <= (whole.serving ?? 0) && place > follower.get().serving) return ["", t("line.waiting")];
  if (areAll("paused")) return ["warn", t("line.paused")];
  if (areAll("scheduled")) return ["", t("line.notOpen")];
  if (whole.allocation === "room" && areAll("sold_out")) return ["", t("line.goneForGood")];
  const wasInDraw = whole.allocation === "draw" && place <= (follower.draw.published()?.entries ?? 0);
  if (wasInDraw && areAll("all_held", "sold_out")) return ["warn", t("line.notDrawn")];
  if (areAll("sold_out")) return ["", t("line.soldOut")];
  if (areAll("all_held", "sold_out")) return ["", t("line.allHeld")];
  return ["", t(place <= (whole.serving ?? 0) ? "line.notFree" : "line.waiting")];
}

/**
 * @param {Follower} follower
 * @param {Product} product
 * @returns {[tone: string, text: string]}
 */
export function newsOf(follower, product) {
  const standing = follower.get();
  const [offer, waiting] = [liveOffer(standing) ?? offersIn(standing)[0], stillWaiting(standing.entries, product)];
  if (offer?.state === "held") return ["good", t("line.offer", { time: formatTime(offer.expires_at ?? "") })];
  if (hasTurn(follower)) return ["good", t("line.admitted")];
  if (waiting.length > 0) return newsOfWaiting(waiting, follower, product);
  if (offer) return ["", offer.state === "expired" && !hasBought(standing) ? t("line.lapsed") : ""];

  const wanted = standing.entries.filter(({ state }) => state === "passed" || state === "waiting").flatMap((entry) => membersFor(entry, product));
  if (wanted.length === 0) return ["", ""];
  if (stateNow(product.whole) === "ended") return ["", t("line.ended")];
  if (wanted.every((member) => stateNow(member) === "ended")) return ["warn", t("line.memberEnded", { name: wanted.map(({ name }) => name).join(", ") })];
  return ["", t(product.whole.allocation === "room" && stateNow(product.whole) === "sold_out" ? "line.goneForGood" : "line.passed")];
}

/**
 * A place is shown only while it counts for something.
 * @param {Follower} follower
 * @param {Product} product
 * @returns {[label: string, value: string][]}
 */
function factsOf(follower, product) {
  const { whole, members, isGroup } = product;
  const { entries } = follower.get();
  const waiting = stillWaiting(entries, product);
  const entry = waiting[0] ?? (hasTurn(follower) && entries.find(({ state }) => state !== "left"));
  if (!entry) return [];
  const ahead = waiting.length > 0 && entry.place !== null ? mostAhead(waiting, product) : undefined;
  const isRoom = whole.allocation === "room";
  const wishes = waiting.map(({ sale_id, quantity }) =>
    `${formatCount(quantity)} × ${members.find((member) => member.sale_id === sale_id)?.name ?? t("anyMember")}`);
  /** @type {[string, string | false | undefined | null | 0][]} */
  const facts = [
    [t("place"), entry.place !== null && formatCount(entry.place)],
    [t("ahead"), ahead !== undefined && formatCount(ahead)],
    [t("wait"), isRoom && ahead && whole.pace && stateNow(whole) === "open" && formatDuration(60 * Math.ceil(ahead / whole.pace))],
    [t("wanted"), !isRoom && (isGroup || entry.quantity > 1) && wishes.join(", ")],
    [t("ticket"), entry.ticket],
  ];
  return facts.flatMap(([label, value]) => (value ? [[label, value]] : []));
}

/**
 * Only the news is read aloud as it changes. The figures move too often for that.
 * @param {Follower} follower
 */
export function lineCard(follower) {
  const news = h("p", { role: "status", tabindex: -1 });
  const facts = h("dl");
  const leave = actionButton(t("leave"), askToLeave, "link");
  const card = h("div", { class: "card standing" }, facts, leave);
  const drawFacts = redrawOnChange(facts, (/** @type {[string, string][]} */ pairs) =>
    pairs.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))));

  async function askToLeave() {
    async function submit() {
      const outcome = await follower.leave();
      return ["left", "offered", "no_such_entry"].includes(outcome.result) ? undefined : describe(asChange(outcome));
    }
    await ask(t("leaveQuestion"), { content: [h("p", {}, t("leaveWarning"))], action: t("leave"), submit });
  }

  return {
    news,
    card,

    /** @param {Product} product */
    update(product) {
      const [tone, text] = newsOf(follower, product);
      const pairs = factsOf(follower, product);
      news.className = `notice ${tone}`;
      setText(news, text);
      card.hidden = pairs.length === 0;
      leave.hidden = stillWaiting(follower.get().entries, product).length === 0;
      drawFacts(pairs);
    },
  };
}

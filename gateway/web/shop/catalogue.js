// Reads what is for sale as products: a sale on its own, or a group with its members to choose from.

import { timesOf } from "/common/members.js";
import { stateNow } from "./clock.js";
import { load, loadPages } from "./load.js";

const STATE_ORDER = ["open", "scheduled", "all_held", "paused", "sold_out", "ended"];

/** The newest first, so that what a full page leaves out is the oldest. */
const CURRENT = `/v1/sales?state=${STATE_ORDER.slice(0, -1)}&sort=-starts_at&limit=1000`;

/** @type {(a: Sale, b: Sale) => number} */
const byState = (a, b) => STATE_ORDER.indexOf(stateNow(a)) - STATE_ORDER.indexOf(stateNow(b));

/** @type {(sales: Sale[], figure: keyof Stock) => number} */
const totalOf = (sales, figure) => sales.reduce((total, sale) => total + sale[figure], 0);

/**
 * A member as a buyer meets it, under its group's terms as well as its own.
 * @param {Group} group
 * @param {Sale} sale
 * @returns {Sale}
 */
function asMember(group, sale) {
  const { gate, hold, allocation, offer_hold, pace, beacon, invite_only, serving } = group;
  return {
    ...sale, gate, hold, allocation, offer_hold, pace, beacon, invite_only, serving,
    group_name: group.name,
    opens_at: group.starts_at,
    details: { ...group.details, ...sale.details },
    paused: group.paused || sale.paused,
    ...timesOf(sale, group),
    available: sale.buyable,
    stock: sale.buyable + sale.held + sale.sold,
  };
}

/**
 * A group as if it were one sale: the cheapest of the members that are nearest to being bought.
 * @param {Group} group
 * @param {Sale[]} members
 * @returns {Sale}
 */
function asWhole(group, members) {
  const [lead] = [...members].sort((a, b) => byState(a, b) || Number(a.price) - Number(b.price));
  const available = Math.min(group.available ?? Infinity, totalOf(members, "available"));
  const [held, sold] = [totalOf(members, "held"), totalOf(members, "sold")];
  return {
    ...lead, available, held, sold,
    sale_id: group.group_id,
    name: group.name,
    created_at: group.created_at,
    per_buyer: group.per_buyer,
    waiting: group.waiting,
    stock: available + held + sold,
    details: { ...lead.details, ...group.details, list_price: lead.details?.list_price },
    has_other_prices: members.some((member) => Number(member.price) > Number(lead.price)),
  };
}

/** @type {(sale: Sale) => Product} */
function productOfSale(sale) {
  const whole = { ...sale, opens_at: sale.starts_at };
  return { whole, members: [whole], isGroup: false };
}

/** @type {(group: Group) => Product} */
function productOfGroup(group) {
  const members = group.members.map((sale) => asMember(group, sale));
  return { whole: asWhole(group, members), members, isGroup: true };
}

/** @param {Product} product */
export const addressOf = ({ whole, isGroup }) => `#/${isGroup ? "groups" : "sales"}/${whole.sale_id}`;

/**
 * @param {string} id a sale's or a group's; a member's gives its group
 * @param {boolean} isGroup if that is known already, which saves a request
 * @param {AbortSignal} [signal]
 * @returns {Promise<Product | undefined>}
 */
export async function loadProduct(id, isGroup, signal) {
  const reply = isGroup ? undefined : await load(`/v1/sales/${id}`, signal);
  if (reply?.ok && !reply.body.group_id) return productOfSale(reply.body);
  const pages = await loadPages(`/v1/groups/${reply?.body.group_id ?? id}`, Infinity, signal);
  const members = pages?.flatMap((page) => page.members) ?? [];
  return pages && members.length > 0 ? productOfGroup({ ...pages[0], members }) : undefined;
}

/**
 * What has not ended, for at most so many pages: first what is open, and then what opens next.
 * @param {string} query what the names must contain
 * @param {number} pageCount
 * @param {AbortSignal} signal
 */
export async function loadProducts(query, pageCount, signal) {
  const pages = await loadPages(query ? `${CURRENT}&q=${encodeURIComponent(query)}` : CURRENT, pageCount, signal);
  if (!pages) return undefined;
  /** @type {Sale[]} */
  const sales = pages.flatMap((page) => page.sales).sort((a, b) => Number(BigInt(a.sale_id) - BigInt(b.sale_id)));
  /** @type {Map<string, Group>} */
  const groups = new Map(pages.flatMap((page) => page.groups).map((group) => [group.group_id, { ...group, members: [] }]));
  for (const sale of sales) groups.get(sale.group_id ?? "")?.members.push(sale);
  const products = [...sales.filter((sale) => !sale.group_id).map(productOfSale), ...[...groups.values()].map(productOfGroup)];
  const start = (/** @type {Product} */ { whole }) => Date.parse(whole.starts_at ?? "") || 0;
  return { products: products.sort((a, b) => byState(a.whole, b.whole) || start(a) - start(b)), hasMore: pages.at(-1).next !== null };
}

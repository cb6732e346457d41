// One sale or group: its heading and controls, and under them one of its sections.

import { fill, h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount, formatDuration, formatMoney, formatTime } from "/common/format.js";
import { timesOf } from "/common/members.js";
import { badge } from "/common/widgets.js";
import { checkPanel, historyPanel } from "./audit.js";
import { withQuery } from "./backend.js";
import { saleControls } from "./controls.js";
import { follow, followWhole } from "./follow.js";
import { linePanels } from "./line.js";
import { livePanels } from "./live.js";
import { membersPanel } from "./members.js";
import { paymentsPanel, refundsPanel } from "./money.js";
import { orderPanels } from "./order-view.js";
import { ordersPanel } from "./orders.js";
import { presalePanels } from "./presale.js";
import { reportPanels } from "./report.js";
import { idOf, isGroup, linkTo, pathOf, roleOf } from "./subject.js";
import { unitsSection, unitsTitle } from "./units.js";
import { t } from "./words.js";

/**
 * @param {Subject} sale
 * @param {Group} [group] that it is a member of
 */
function summaryOf(sale, group) {
  const { starts_at, ends_at } = timesOf(sale, group);
  const facts = [
    t(isGroup(sale) ? "groupNumber" : "saleNumber", { id: idOf(sale) }),
    sale.price !== null && formatMoney(sale.price, sale.currency),
    !isGroup(sale) && sale.buyable < sale.available && t("cappedFact", { count: formatCount(sale.buyable) }),
    sale.per_buyer !== null && t("perBuyerFact", { count: formatCount(sale.per_buyer) }),
    sale.hold !== null && t("holdFact", { duration: formatDuration(sale.hold) }),
    sale.gate !== "open" && t(`gate.${sale.gate}`),
    sale.allocation !== "first_come" && t(`allocation.${sale.allocation}`),
    sale.invite_only && t("inviteOnlyFact"),
    group?.paused && t("groupPausedFact"),
    sale.state === "scheduled" && starts_at && t("opensFact", { time: formatTime(starts_at) }),
    ends_at && t("endsFact", { time: formatTime(ends_at) }),
  ];
  return facts.filter(Boolean).join(" · ");
}

/**
 * @param {Seen} sale
 * @param {AbortSignal} signal
 * @returns {SeenPart}
 */
function heading(sale, signal) {
  const name = h("h1");
  const state = h("span");
  const summary = h("p", { class: "faint" });
  const up = h("a", { class: "up", href: `#/sales/${sale.group_id}` });
  const drawState = redrawOnChange(state, (/** @type {SaleState} */ now) => [badge(now)]);
  const isMember = roleOf(sale) === "member";
  /** @type {Group | undefined} */
  let group;

  /** @param {Seen} latest */
  function update(latest) {
    sale = latest;
    document.title = `${sale.name} · seckill`;
    setText(up, t("inGroup", { name: group?.name ?? String(sale.group_id) }));
    setText(name, sale.name);
    setText(summary, summaryOf(sale, group));
    drawState(sale.state);
  }

  // A list brings the group without all its members.
  const path = () => withQuery("/sales", { group_id: sale.group_id, limit: 1 });
  if (isMember) follow({ path, signal, use: ({ body }) => (([group] = body.groups), update(sale)) });
  return { element: h("div", {}, isMember && up, h("div", { class: "title" }, name, state), summary), update };
}

/** @typedef {{elements: import("/common/dom.js").Child[], update?: SeenPart["update"]}} Section */

/** @type {(first: Seen, signal: AbortSignal) => Section} */
function overview(first, signal) {
  const id = idOf(first);
  const members = isGroup(first) ? membersPanel(first, signal) : undefined;
  const line = roleOf(first) === "member" || first.allocation === "first_come" ? undefined : linePanels(first, signal);
  return {
    elements: [
      members?.element,
      line?.element,
      livePanels(id, signal, line?.plot),
      ordersPanel(first, signal),
      line?.entries,
      h("div", { class: "audit" }, checkPanel(id), historyPanel(id, signal)),
    ],
    update: (sale) => [members, line].forEach((part) => part?.update(sale)),
  };
}

/** @type {Record<string, {label: string, draw: (first: Seen, signal: AbortSignal) => Section}>} by what follows the id in the address */
const SECTIONS = {
  "": { label: t("overview"), draw: overview },
  "/units": { label: unitsTitle, draw: unitsSection },
  "/presale": { label: t("presale"), draw: (sale, signal) => ({ elements: presalePanels(`/sales/${sale.group_id ?? idOf(sale)}`, signal) }) },
  "/payments": { label: t("payments"), draw: (sale, signal) => ({ elements: [refundsPanel(idOf(sale), signal), paymentsPanel(idOf(sale), signal)] }) },
  "/report": { label: t("report"), draw: (sale, signal) => ({ elements: reportPanels(sale, signal) }) },
};

/**
 * @param {Seen} first
 * @param {string} rest of the address: a section, or an order
 * @param {AbortSignal} signal
 * @returns {SeenPart}
 */
function salePage(first, rest, signal) {
  const title = heading(first, signal);
  const controls = saleControls(first);
  const section = SECTIONS[rest]?.draw(first, signal) ?? { elements: orderPanels(pathOf(first) + rest, signal) };
  const tabs = Object.entries(SECTIONS).map(([path, { label }]) => h("a", { href: linkTo(first) + path, "aria-current": path === rest && "page" }, label));
  return {
    element: h("div", { class: "sale" },
      h("header", {}, title.element, controls.element), h("nav", { class: "tabs", "aria-label": t("sections") }, ...tabs), ...section.elements),
    update: (sale) => [title, controls, section].forEach((part) => part.update?.(sale)),
  };
}

/**
 * @param {string} saleId
 * @param {string} rest of the address
 * @param {AbortSignal} signal
 */
export function saleView(saleId, rest, signal) {
  const view = h("div");
  if (!Object.hasOwn(SECTIONS, rest) && !/^\/orders\/\d+$/.test(rest)) rest = "";
  /** @type {SeenPart | undefined} */
  let page;
  let layout = "";
  let leaving = new AbortController();

  /**
   * Another role, allocation or kind of units has other panels.
   * @param {Seen} [sale] unless there is none
   */
  function show(sale) {
    const wanted = sale ? `${roleOf(sale)} ${sale.allocation} ${sale.unit_kind}` : "none";
    if (wanted !== layout) {
      layout = wanted;
      leaving.abort();
      leaving = new AbortController();
      page = sale && salePage(sale, rest, leaving.signal);
      fill(view, page?.element ?? h("h1", { class: "empty" }, t("problem.no_such_sale")));
    }
    if (sale) page?.update(sale);
  }

  signal.addEventListener("abort", () => leaving.abort());
  const trouble = followWhole({
    path: () => `/sales/${saleId}`,
    signal,
    use: ({ body, etag }) => show({ ...body, etag }),
    miss(reply) {
      if (reply?.status === 404 || reply?.status === 400) show();
      if (layout) setText(trouble, "");
    },
  });
  return h("div", {}, trouble, view);
}

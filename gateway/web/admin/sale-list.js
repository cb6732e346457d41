// The groups and sales beside the view, with their search and the ways to make more.

import { h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { actionButton, badge, stockBar } from "/common/widgets.js";
import { followPages } from "./follow.js";
import { importSales } from "./import.js";
import { create } from "./sale-form.js";
import { idOf, isGroup, linkTo } from "./subject.js";
import { t } from "./words.js";

const PAGE_SIZE = 50;
const CURRENT = "open,all_held,sold_out,paused,scheduled";

/** @param {Subject} subject */
function factsOf(subject) {
  const left = isGroup(subject) ? subject.available : subject.buyable;
  return [isGroup(subject) && t("group"), left !== null && t("left", { count: formatCount(left) })].filter(Boolean).join(" · ");
}

/** @param {Subject} first */
function entry(first) {
  const group = h("small");
  const name = h("strong");
  const state = h("span");
  const facts = h("small");
  const bar = stockBar();
  const drawState = redrawOnChange(state, (/** @type {SaleState} */ now) => [badge(now)]);
  const link = h("a", { href: linkTo(first) }, group, name, h("span", { class: "spread" }, state, facts), bar.element);
  return {
    element: h("li", {}, link),
    mark: () => (link.ariaCurrent = `${location.hash}/`.startsWith(`${link.hash}/`) ? "page" : null),
    /** @type {(subject: Subject, groups: Group[]) => void} */
    update(subject, groups) {
      setText(group, groups.find(({ group_id }) => !isGroup(subject) && group_id === subject.group_id)?.name ?? "");
      setText(name, subject.name);
      setText(facts, factsOf(subject));
      drawState(subject.state);
      bar.element.hidden = subject.available === null;
      bar.update({ ...subject, available: subject.available ?? 0 });
    },
  };
}

/**
 * @param {"groups" | "sales"} kind
 * @param {() => Record<string, string | number>} query
 * @param {AbortSignal} signal
 * @param {() => void} onChange
 */
function followList(kind, query, signal, onChange) {
  /** @type {"reading" | "cannotRead" | "noSales" | "shown"} */
  let standing = "reading";
  /** @type {Map<string, ReturnType<typeof entry>>} */
  let entries = new Map();
  const list = h("ul");
  const arrange = redrawOnChange(list, (/** @type {string[]} */ ids) => ids.map((id) => entries.get(id)?.element));
  const markCurrent = () => entries.forEach((each) => each.mark());

  /** @type {(subjects: Subject[], groups: Group[]) => void} */
  function show(subjects, groups) {
    entries = new Map(subjects.map((subject) => [idOf(subject), entries.get(idOf(subject)) ?? entry(subject)]));
    subjects.forEach((subject) => entries.get(idOf(subject))?.update(subject, groups));
    arrange([...entries.keys()]);
    markCurrent();
    const liveliest = subjects.find(({ state }) => state === "open") ?? subjects[0];
    const isIdle = ["", "#/"].includes(location.hash) && !document.querySelector("dialog, #sales input:focus");
    if (liveliest && isIdle) location.replace(linkTo(liveliest));
  }

  addEventListener("hashchange", markCurrent, { signal });
  const pages = followPages(`/${kind}`, query, {
    signal,
    isCostly: () => Boolean(query().q),
    use({ body }) {
      show(body[kind], body.groups);
      standing = body[kind].length ? "shown" : "noSales";
      onChange();
    },
    miss: () => ((standing = "cannotRead"), onChange()),
  });
  return { elements: [list, pages.buttons], restart: pages.restart, standing: () => standing };
}

/**
 * Returns the list's elements, and keeps them up to date until the signal aborts.
 * @param {AbortSignal} signal
 */
export function followSales(signal) {
  const box = h("input", { type: "search", placeholder: t("nameOrId"), "aria-label": t("searchSales") });
  box.addEventListener("input", () => box.value || search());
  const which = h("select", { "aria-label": t("whichSales"), change: search },
    h("option", { value: CURRENT }, t("current")), h("option", { value: "ended" }, t("ended")));
  let q = "";
  // A search covers every state, and finds a group's members too.
  const query = () => ({ limit: PAGE_SIZE, ...(q ? { q } : { state: which.value }) });
  const order = () => (!q && which.value === CURRENT ? "starts_at" : "-ends_at");
  const lists = [
    followList("groups", query, signal, explain),
    followList("sales", () => ({ ...query(), sort: order(), group_id: q ? "" : "none" }), signal, explain),
  ];
  const remark = h("p", { class: "faint", role: "status" }, t("reading"));

  function explain() {
    const standings = lists.map((list) => list.standing());
    const gravest = /** @type {const} */ (["cannotRead", "reading", "shown", "noSales"]).find((each) => standings.includes(each));
    setText(remark, gravest && gravest !== "shown" ? t(gravest === "cannotRead" ? "salesNotRead" : gravest) : "");
  }

  /** @param {Event} [event] */
  function search(event) {
    event?.preventDefault();
    q = box.value.trim();
    which.hidden = q !== "";
    lists.forEach((list) => list.restart());
  }

  return [
    h("div", { class: "spread" }, h("h2", {}, t("sales")), actionButton(t("new.sale"), () => create("sale"), "primary")),
    h("div", { class: "buttons more" },
      actionButton(t("new.group"), () => create("group"), "link"),
      actionButton(t("import"), importSales, "link")),
    h("form", { class: "tools", role: "search", submit: search }, box, which),
    remark,
    h("div", { class: "lists" }, ...lists.flatMap((list) => list.elements)),
  ];
}

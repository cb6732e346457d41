// The dashboard's entry point: asks for the admin token, then shows the sales.

import { byId, fill, h } from "/common/dom.js";
import { showView, startFrame } from "/common/frame.js";
import { languageSwitch } from "/common/language.js";
import { field, formOf } from "/common/widgets.js";
import { hasToken, signIn, signOut, tokenChanges } from "./backend.js";
import { deliveriesPanel } from "./deliveries.js";
import { healthPanel } from "./health.js";
import { refundsPanel } from "./money.js";
import { followSales } from "./sale-list.js";
import { saleView } from "./sale-view.js";
import { searchPanels } from "./search-view.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

let signedIn = new AbortController();

/** @param {string} text from the address, where a stray % must do no harm */
const decoded = (text) => new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text") ?? "";

function signInView() {
  const token = h("input", { name: "token", type: "password", required: true, autocomplete: "current-password", autofocus: true });
  async function submit() {
    toast("");
    const text = await signIn(token.value);
    if (text) return { field: "token", text };
  }
  const content = [field(t("token"), token, t("tokenHint"))];
  return h("section", { class: "card sign-in" }, h("h1", {}, t("dashboard")), formOf({ content, action: t("signIn"), submit }));
}

/** A fragment never reaches a server or its logs. It is taken out of the history at once. */
async function takeTokenFromAddress() {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", "#/");
  const complaint = await signIn(decoded(token));
  if (complaint) toast(`${t("linkFailed")} ${complaint}`, "bad");
}

/** @type {(title: string, ...panels: HTMLElement[]) => HTMLElement} */
function page(title, ...panels) {
  document.title = `${title} · seckill`;
  return h("div", { class: "sale" }, h("div", { class: "title" }, h("h1", {}, title)), ...panels);
}

/** @type {import("/common/frame.js").Router} */
function route(path, signal) {
  takeTokenFromAddress();
  document.title = `${t("dashboard")} · seckill`;
  if (!hasToken()) return signInView();
  byId("tools").querySelectorAll("a").forEach((link) => (link.ariaCurrent = link.hash === location.hash ? "page" : null));
  const [, saleId, rest] = /^\/sales\/(-?\d+)(.*)/.exec(path) ?? [];
  const sought = decoded(/^\/search\/(.+)/.exec(path)?.[1] ?? "");
  if (saleId) return saleView(saleId, rest, signal);
  if (sought) return page(t("searchFor", { sought }), ...searchPanels(sought, signal));
  if (path === "/refunds") return page(t("refunds.all"), refundsPanel(undefined, signal));
  if (path === "/deliveries") return page(t("deliveries"), deliveriesPanel(signal));
  return h("h1", { class: "empty" }, t("noSaleChosen"));
}

/** What is about no one sale. */
function shopTools() {
  const box = h("input", { type: "search", placeholder: t("customerHint"), "aria-label": t("findCustomer"), autocapitalize: "none" });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (box.value.trim()) location.hash = `#/search/${encodeURIComponent(box.value.trim())}`;
  }
  return [
    h("form", { class: "tools", role: "search", "aria-label": t("findCustomer"), submit }, box, h("button", {}, t("search"))),
    h("div", { class: "tabs" }, h("a", { href: "#/refunds" }, t("refunds")), h("a", { href: "#/deliveries" }, t("deliveries"))),
  ];
}

function drawFrame() {
  fill(byId("menu"), languageSwitch(), hasToken() && h("button", { class: "quiet", click: signOut }, t("signOut")));
  signedIn.abort();
  signedIn = new AbortController();
  const { signal } = signedIn;
  const parts = { tools: shopTools, health: () => [healthPanel(signal)], sales: () => followSales(signal) };
  for (const [id, draw] of Object.entries(parts)) {
    byId(id).hidden = !hasToken();
    byId(id).ariaLabel = t(/** @type {keyof typeof parts} */ (id));
    fill(byId(id), ...(hasToken() ? draw() : []));
  }
}

tokenChanges.addEventListener("change", (event) => {
  toast(/** @type {CustomEvent} */ (event).detail ?? "", "warn");
  drawFrame();
  showView();
});
drawFrame();
startFrame(route);

// On a phone the list of sales stands above the view, and would hide where a link or a search has led.
addEventListener("hashchange", ({ oldURL }) => {
  const view = byId("view");
  if (new URL(oldURL).hash.length > "#/".length && view.offsetTop > byId("sales").offsetTop) view.scrollIntoView();
});

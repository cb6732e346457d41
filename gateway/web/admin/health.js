// What seckill_health() finds wrong, above every view.

import { h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { follow } from "./follow.js";
import { t } from "./words.js";

const SHOWN = 50;

/** @param {Trouble} trouble */
const nameOf = ({ problem }) => t.find(`health.${problem}`) ?? problem;

/** @param {Trouble} trouble */
const itemOf = (trouble) =>
  h("li", {},
    h("span", { class: trouble.severity === "error" ? "badge bad" : "badge warn" }, t(`severity.${trouble.severity}`)), " ",
    h("strong", {}, nameOf(trouble)), " ",
    trouble.sale_id !== null && h("a", { href: `#/sales/${trouble.sale_id}` }, t("saleNumber", { id: trouble.sale_id })),
    h("p", { lang: "en" }, trouble.detail),
    h("p", { lang: "en", class: "faint" }, trouble.remedy));

/**
 * It opens by itself for an error that is new.
 * @param {AbortSignal} signal
 */
export function healthPanel(signal) {
  const verdict = h("span", { class: "badge" }, t("reading"));
  const names = h("span");
  const list = h("ul", { tabindex: 0, "aria-label": t("health") });
  const panel = h("details", { class: "card health" }, h("summary", {}, h("strong", {}, t("health")), " ", h("span", { role: "status" }, verdict, " ", names)), list);
  const drawList = redrawOnChange(list, (/** @type {Trouble[]} */ troubles) =>
    troubles.length ? troubles.map(itemOf) : [h("li", { class: "faint" }, t("health.about"))]);
  let known = new Set();

  /** @type {(tone: string, text: string, troubles?: Trouble[]) => void} */
  function sumUp(tone, text, troubles = []) {
    verdict.className = `badge ${tone}`;
    setText(verdict, text);
    setText(names, [...new Set(troubles.map(nameOf))].join(" · "));
  }

  /** @param {Trouble[]} troubles */
  function show(troubles) {
    const [errors, warnings] = ["error", "warning"].map((severity) => troubles.filter((trouble) => trouble.severity === severity));
    const keys = errors.map(({ problem, sale_id }) => `${problem} ${sale_id}`);
    panel.open ||= keys.some((key) => !known.has(key));
    known = new Set(keys);
    if (errors.length) sumUp("bad", t("health.errors", { count: formatCount(errors.length) }), errors);
    else if (warnings.length) sumUp("warn", t("health.warnings", { count: formatCount(warnings.length) }), warnings);
    else sumUp("good", t("health.well"));
    drawList([...errors, ...warnings].slice(0, SHOWN));
  }

  follow({ path: () => "/health", signal, use: ({ body }) => show(body.problems), miss: () => sumUp("", t("health.unknown")) });
  return panel;
}

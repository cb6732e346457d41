// A draw's published values, and the button that checks them on the buyer's own device.
//
// The verdict is green only if the draw repeats, and this device saw it beforehand, and all that it
// saw still holds. Which ticket is typed, and who is signed in, never spare the shop a comparison.

import { request } from "/common/api.js";
import { h, redrawOnChange, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { field, oneAtATime } from "/common/widgets.js";
import { DRAW_VALUES } from "./draw-record.js";
import { session } from "./session.js";
import { verifyDraw } from "./verify.js";
import { t } from "./words.js";

/** A million tickets are 33 MB. */
const DOWNLOAD_MS = 300_000;

/**
 * @typedef {[tone: "good" | "warn" | "bad" | "", text: string]} Finding
 * @typedef {import("./draw-record.js").Seen} Seen
 * @typedef {Awaited<ReturnType<typeof verifyDraw>> & {draw: Draw, asked: string[], typed: string}} Repeat
 */

/** @param {Draw | null} draw */
const valuesOf = (draw) =>
  DRAW_VALUES.map((name) => draw?.[name] != null && h("div", {}, h("dt", {}, t(`draw.${name}`)), h("dd", {}, String(draw[name]))));

/**
 * Where the shop now says something else than it did. That needs no repeat of the draw.
 * @param {Seen | null} seen
 * @param {Draw | null | undefined} draw
 * @param {Sale} whole
 * @returns {Finding[]}
 */
function brokenPromises(seen, draw, whole) {
  if (!seen || draw === undefined) return [];
  if (draw === null) return seen.hasEntrants && seen.createdAt === whole.created_at || Object.keys(seen.tickets).length > 0 ? [["bad", t("check.withdrawn")]] : [];
  const changed = DRAW_VALUES.filter((name) => {
    if (name === "beacon") return seen.hasEntrants && "beacon" in seen.values && seen.values.beacon !== draw.beacon;
    // Before the draw, a cache may still lack what another has shown.
    return seen.values[name] != null && seen.values[name] !== draw[name] && (draw[name] !== null || draw.secret !== null);
  });
  return changed.map((name) => ["bad", t("check.changed", { name: t(`draw.${name}`), before: String(seen.values[name] ?? t("check.none")) })]);
}

/**
 * @param {string} ticket
 * @param {import("./draw-record.js").SeenTicket} seen
 * @param {Repeat} repeat
 * @returns {Finding}
 */
function findingOnOwn(ticket, { isListed, places }, { draw, places: drawnPlaces }) {
  const drawn = drawnPlaces.get(ticket);
  const values = { ticket, drawn: formatCount(drawn ?? 0), told: places.filter((place) => place !== drawn).map(formatCount).join(", ") };
  if (drawn === undefined) {
    return isListed || places.some((place) => place <= (draw.entries ?? 0)) ? ["bad", t("check.missing", values)] : ["", t("check.late", values)];
  }
  return values.told ? ["bad", t("check.wrongPlace", values)] : ["good", t(places.length > 0 ? "check.ownPlace" : "check.place", values)];
}

/**
 * A listed ticket is the buyer's until it has had its place, and they never have two.
 * @param {Seen} seen
 * @param {Entry[]} entries the buyer's, as the shop shows them now
 * @returns {Finding[]}
 */
function lostTickets(seen, entries) {
  const shown = entries.filter(({ state }) => state !== "left").map(({ ticket }) => ticket);
  const hasAnother = shown.some((ticket) => seen.tickets[ticket]?.isListed);
  return Object.entries(seen.tickets)
    .filter(([ticket, { buyerId, isListed, hasLeft, places }]) =>
      buyerId === session.buyer?.buyer_id && isListed && !hasLeft && !shown.includes(ticket) && (places.length === 0 || hasAnother))
    .map(([ticket]) => ["bad", t("check.taken", { ticket })]);
}

/**
 * @param {Repeat} repeat
 * @param {Seen | null} seen
 * @returns {Finding[]}
 */
function findingsOn(repeat, seen) {
  const { draw, asked, typed, isSecretRight, isListRight, places } = repeat;
  const own = Object.entries(seen?.tickets ?? {}).filter(([ticket]) => asked.includes(ticket));
  const drawn = places.get(typed);
  /** @type {(Finding | false)[]} */
  const findings = [
    isSecretRight ? ["good", t("check.secret")] : ["bad", t("check.wrongSecret")],
    isListRight ? ["good", t("check.list", { count: formatCount(draw.entries ?? 0) })] : ["bad", t("check.wrongList")],
    // With a value of its own choosing in the seed, a shop could draw until it liked the result.
    Boolean(draw.beacon) !== Boolean(draw.beacon_value) && ["bad", t("check.wrongBeacon")],
    ...own.map(([ticket, seenTicket]) => findingOnOwn(ticket, seenTicket, repeat)),
    typed !== "" && !own.some(([ticket]) => ticket === typed) &&
      (drawn ? ["good", t("check.place", { drawn: formatCount(drawn) })] : ["warn", t("check.unlisted")]),
  ];
  return findings.flatMap((finding) => (finding ? [finding] : []));
}

/**
 * Puts the verdict first. Nothing is green under one that is not.
 * @param {Finding[]} findings
 * @param {Seen | null} seen
 * @returns {Finding[]}
 */
function withVerdict(findings, seen) {
  const isWrong = findings.some(([tone]) => tone === "bad");
  /** @type {Finding} */
  const verdict = isWrong ? ["bad", t("check.failed")] : seen?.isFromBefore ? ["good", t("check.passed")] : ["warn", t("check.sawNothing")];
  const rest = findings.filter(([tone]) => !isWrong || tone === "bad");
  return [verdict, ...rest.map(([tone, text]) => /** @type {Finding} */ ([tone === "good" && verdict[0] !== "good" ? "" : tone, text]))];
}

/** @param {import("./standing.js").Follower} standing */
export function drawCheck(standing) {
  const values = h("dl");
  const drawValues = redrawOnChange(values, valuesOf);
  const ticket = h("input", { autocomplete: "off", autocapitalize: "none", spellcheck: "false" });
  const button = h("button", {}, t("checkNow"));
  const form = h("form", { submit: oneAtATime(button, check) }, field(t("ticket"), ticket), button);
  const progress = h("progress", { hidden: true, "aria-label": t("checkDraw") });
  const results = h("div", { class: "findings", role: "status" });
  const drawFindings = redrawOnChange(results, (/** @type {Finding[]} */ findings) => findings.map(([tone, text]) => h("p", { class: `notice ${tone}` }, text)));
  const explanation = h("p", { class: "faint" });
  const element = h("details", { class: "card draw" }, h("summary", {}, t("checkDraw")), explanation, values, form, progress, results);
  const record = standing.draw;
  /** @type {Repeat | Finding | undefined} the last repeat, or why it could not be made */
  let repeat;
  let hasAlarmed = false;

  /** @type {(whole: Sale) => Promise<typeof repeat>} */
  async function repeatDraw(whole) {
    if (!isSecureContext) return ["warn", t("check.needsHttps")];
    const [isRead, list] = await Promise.all([
      record.read(whole),
      request("GET", `/v1/sales/${standing.id}/draw/tickets`, { read: (response) => response.text(), timeoutMs: DOWNLOAD_MS }),
      standing.refresh(),
    ]);
    const draw = record.published();
    if (!isRead || !list.ok || !draw) return ["warn", t("check.unreadable")];
    const typed = ticket.value.normalize("NFKC").trim().toLowerCase();
    const asked = [...new Set([typed, ...Object.keys(record.seen()?.tickets ?? {})])];
    return { draw, asked, typed, ...(await verifyDraw(draw, list.body, asked, (done) => (progress.value = done))) };
  }

  async function check() {
    const whole = standing.product()?.whole;
    if (!whole) return;
    repeat = undefined;
    update(whole);
    progress.removeAttribute("value");
    progress.hidden = false;
    repeat = await repeatDraw(whole);
    progress.hidden = true;
    update(whole);
  }

  /** @param {Sale} whole */
  function update(whole) {
    const [draw, seen, { entries }] = [record.published(), record.seen(), standing.get()];
    const broken = brokenPromises(seen, draw, whole);
    const lost = seen && standing.isRead() ? lostTickets(seen, entries) : [];
    if (Array.isArray(repeat)) drawFindings([...broken, repeat]);
    else if (repeat) drawFindings(withVerdict([...broken, ...lost, ...findingsOn(repeat, seen)], seen));
    else drawFindings(broken);
    if (broken.length > 0 && !hasAlarmed) element.open = hasAlarmed = true;
    element.hidden = !draw && broken.length === 0;
    ticket.defaultValue = entries.find(({ state }) => state !== "left")?.ticket ?? "";
    form.hidden = !draw?.secret;
    setText(explanation, draw ? t(draw.secret ? "checkAfter" : "checkBefore") : "");
    drawValues(draw ?? null);
  }

  return { element, update };
}

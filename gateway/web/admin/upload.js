// The dialog of every upload: a file or pasted text, with a preview of how it was read.

import { fill, h, setText } from "/common/dom.js";
import { formatCount } from "/common/format.js";
import { field } from "/common/widgets.js";
import { previewOf } from "./columns.js";
import { askFor } from "./inputs.js";
import { ENCODINGS, inParts, readFile, readText } from "./sheet.js";
import { t } from "./words.js";

const TYPING_PAUSE_MS = 400;

/** @typedef {import("./inputs.js").Question} Question */

/** @param {import("./columns.js").Wanted[]} wanted */
function sheetInput(wanted) {
  const picker = h("input", { type: "file", name: "file", accept: ".csv,.tsv,.txt,text/csv,text/plain" });
  const encoding = h("select", { change: read }, ...Object.entries(ENCODINGS).map(([value, label]) => h("option", { value }, label)));
  const pasted = h("textarea", { name: "pasted", rows: 2, spellcheck: "false" });
  const shown = h("div", { class: "intro" });
  /** @type {ReturnType<typeof previewOf> | undefined} */
  let preview;
  let lastRead = 0;
  let timer = 0;

  function forget() {
    clearTimeout(timer);
    preview = undefined;
    return ++lastRead;
  }

  /** @returns {Promise<string | undefined>} a complaint, if there is one */
  async function read() {
    const thisRead = forget();
    const [file] = picker.files ?? [];
    if (!file && !pasted.value.trim()) return fill(shown), t("nothingGiven");
    if (file) fill(shown, h("p", { class: "faint" }, t("reading")));
    const sheet = await (file ? readFile(file, /** @type {keyof ENCODINGS} */ (encoding.value)) : readText(pasted.value));
    if (thisRead !== lastRead) return;
    if (typeof sheet === "string") return fill(shown, h("p", { class: "notice bad", role: "status" }, sheet)), sheet;
    preview = previewOf(sheet, wanted);
    fill(shown, ...preview.elements);
  }

  /** Nothing but the operator's eye can tell a wrong encoding, so a file is not taken unseen. */
  async function take() {
    if (preview) return preview.take();
    const complaint = await read();
    if (complaint) return fill(shown), complaint;
    return (picker.value ? undefined : /** @type {typeof preview | ReturnType<typeof previewOf>} */ (preview)?.take()) ?? t("lookFirst");
  }

  // Emptied first, so that the same file is read again once it has been corrected.
  picker.addEventListener("click", () => picker.value && ((picker.value = ""), read()));
  picker.addEventListener("change", () => ((pasted.value = ""), read()));
  pasted.addEventListener("input", () => ((picker.value = ""), forget(), (timer = setTimeout(read, TYPING_PAUSE_MS))));
  const source = h("div", { class: "source" }, field(t("file"), picker), field(t("encoding"), encoding), field(t("pasted"), pasted));
  return { elements: [source, shown], take };
}

/**
 * @param {string} title
 * @param {Omit<Question, "send"> & {
 *   columns: import("./columns.js").Wanted[],
 *   send(rows: Record<string, string>[], changes: import("./inputs.js").Values, numbers: number[]): ReturnType<Question["send"]>
 * }} question
 */
export function askForSheet(title, { columns, intro, send, ...question }) {
  const sheet = sheetInput(columns);
  return askFor(title, {
    ...question,
    intro: h("div", { class: "intro upload" }, intro, ...sheet.elements),
    async send(changes) {
      const taken = await sheet.take();
      return typeof taken === "string" ? taken : send(taken.rows, changes, taken.numbers);
    },
  });
}

/**
 * Sends a list that may be too long for one request, and stops at the first refusal.
 * @template Item
 * @param {Item[]} items
 * @param {(part: Item[]) => Promise<Reply>} send
 * @param {Element} [progress]
 * @returns {Promise<{refusal?: Reply, bodies: any[], sent: number}>}
 */
export async function sendInParts(items, send, progress) {
  const bodies = [];
  let sent = 0;
  for (const part of inParts(items, (item) => JSON.stringify(item).length + 1)) {
    const reply = await send(part);
    if (!reply.ok) return { refusal: reply, bodies, sent };
    bodies.push(reply.body);
    sent += part.length;
    if (progress) setText(progress, t("loadedSoFar", { count: formatCount(sent), total: formatCount(items.length) }));
  }
  return { bodies, sent };
}

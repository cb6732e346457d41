// Makes a dialog from a table of fields, and puts each refusal beside the field that it is about.

import { fill, h } from "/common/dom.js";
import { say } from "/common/language.js";
import { ask, field as labelled } from "/common/widgets.js";
import { t as shared } from "/common/words.js";
import { complaintAbout, isInDoubt } from "./backend.js";
import { moment, zone } from "./kinds.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

const TYPING_PAUSE_MS = 400;

/**
 * @typedef {import("/common/language.js").Phrase} Phrase
 * @typedef {import("/common/widgets.js").Complaint} Complaint
 * @typedef {Record<string, any>} Values
 *
 * @typedef {object} Field
 * @property {string} name the member of the request
 * @property {import("./kinds.js").Kind} kind
 * @property {Phrase} label
 * @property {Phrase} [hint]
 * @property {boolean} [required]
 * @property {(typed: Record<string, string>) => boolean} [when] it is otherwise hidden while it is empty
 * @property {number} [span] its width in sixths of a large dialog, if not 2
 */

/**
 * @param {Field} field
 * @param {unknown} value
 */
function inputFor(field, value) {
  const { name, kind, label, hint, required = false, span = 2 } = field;
  const control = /** @type {HTMLInputElement} */ (Object.assign(kind.control(), { name, required }));
  const element = labelled(kind.unit ? t("withUnit", { label: say(label), unit: kind.unit }) : say(label), control, hint && say(hint));
  const remark = h("small", { class: "remark", role: "status" });
  const typed = () => (control.type === "checkbox" ? String(control.checked) : control.value.trim());
  let untouched = typed();
  let timer = 0;

  async function drawRemark() {
    const text = typed();
    const child = text && control.validity.valid && (await kind.remark?.(text, control));
    if (text === typed()) fill(remark, child);
  }

  /** @param {unknown} latest what the database holds, which the control shows unless the operator has typed in it */
  function rebase(latest) {
    const mine = typed() === untouched ? undefined : { value: control.value, checked: control.checked };
    Object.assign(control, { value: latest == null ? "" : kind.show(latest), checked: latest === true });
    untouched = typed();
    Object.assign(control, mine);
    drawRemark();
  }

  element.dataset.span = String(span);
  if (kind.rule) control.dataset.rule = kind.rule;
  if (kind.remark) element.append(remark);
  control.addEventListener("input", () => (clearTimeout(timer), (timer = setTimeout(drawRemark, TYPING_PAUSE_MS))));
  rebase(value);
  return { field, element, control, typed, rebase, isChanged: () => typed() !== untouched, read: () => (typed() ? kind.read(typed(), control) : null) };
}

/**
 * @param {Reply} reply
 * @param {Field[]} fields
 * @returns {Complaint}
 */
function placeRefusal(reply, fields) {
  const { member, code } = reply.body;
  if (fields.some(({ name }) => name === member)) return { field: member, text: complaintAbout(reply) };
  return member && code === "invalid" ? `${member}: ${complaintAbout(reply)}` : complaintAbout(reply);
}

/**
 * @typedef {object} Question
 * @property {string} action the label of its button
 * @property {import("/common/dom.js").Child} [intro]
 * @property {Field[]} [fields]
 * @property {Values} [values] that the fields start with
 * @property {boolean} [hasKey] sending the same again is safe, so a lost answer freezes the fields
 * @property {(changes: Values, rebase: (values: Values) => void) => Promise<Reply | Complaint | (() => Promise<unknown>) | void>} send
 *   is given the fields that were changed, an emptied one as null, and resolves to a refusal, to what
 *   asks the next question, or to nothing
 */

/**
 * @param {string} title
 * @param {Question} question
 */
export async function askFor(title, { action, intro, fields = [], values = {}, hasKey, send }) {
  const inputs = fields.map((field) => inputFor(field, values[field.name]));
  const grid = h("fieldset", { class: fields.length > 4 ? "fields many" : "fields", change: hideIdle }, ...inputs.map(({ element }) => element));
  /** @type {(() => Promise<unknown>) | undefined} */
  let askNext;
  let isOpen = true;

  function hideIdle() {
    const typed = Object.fromEntries(inputs.map((input) => [input.field.name, input.typed()]));
    inputs.forEach(({ field, element }) => (element.hidden = !typed[field.name] && field.when?.(typed) === false));
  }

  async function submit() {
    const blank = inputs.find(({ control }) => control.required && !control.value.trim());
    if (blank) return { field: blank.field.name, text: shared("required") };
    /** @type {Values} */
    const changes = {};
    for (const { field, read } of inputs.filter((input) => input.isChanged())) {
      changes[field.name] = await read();
      if (changes[field.name] === undefined) return { field: field.name, text: field.kind.rule ?? "" };
    }
    const refusal = await send(changes, (latest) => inputs.forEach(({ field, rebase }) => rebase(latest[field.name])));
    hideIdle();
    if (typeof refusal === "function") return void (askNext = refusal);
    if (typeof refusal !== "object" || !("status" in refusal)) return refusal;
    if (hasKey && isInDoubt(refusal)) {
      grid.disabled = true;
      return t("sendAgain", { action });
    }
    // A refusal from the rules, unlike an outage, shows that the lost request did nothing either.
    grid.disabled &&= refusal.status >= 500;
    return placeRefusal(refusal, fields);
  }

  /** A slow refusal may come after the operator has closed the dialog. */
  async function submitAndTell() {
    const complaint = await submit();
    const text = typeof complaint === "object" ? complaint.text : complaint;
    if (text && !isOpen) toast(`${title} — ${grid.disabled ? t("inDoubt") : text}`, "bad");
    return complaint;
  }

  hideIdle();
  const hasTimes = fields.some(({ kind }) => kind === moment);
  const isDone = await ask(title, { content: [intro, fields.length > 0 && grid, hasTimes && h("small", {}, t("zone", { zone }))], action, submit: submitAndTell });
  isOpen = false;
  if (isDone) await askNext?.();
}

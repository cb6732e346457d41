// The kinds of value that an operator types, and how each is shown and read.

import { isAmount } from "/common/decimal.js";
import { h } from "/common/dom.js";
import { formatCount, formatDuration, formatTime } from "/common/format.js";
import { sleep } from "/common/timing.js";
import { t } from "./words.js";

const HOUR_MS = 3_600_000;
const PICTURE_TIMEOUT_MS = 10_000;

/**
 * @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control
 *
 * @typedef {object} Kind
 * @property {() => Control} control
 * @property {(value: any) => string} show a value as the control's text
 * @property {(text: string, control: any) => unknown} read gives or resolves to undefined if the text is no such value
 * @property {(value: any) => string} describe a value in a sentence
 * @property {string} [rule] what `read` asks for
 * @property {string} [unit]
 * @property {(text: string, control: any) => Promise<import("/common/dom.js").Child>} [remark] shown under the control
 */

/** @type {(attributes: Record<string, string | number>, rest?: Partial<Kind>) => Kind} */
const input = (attributes, rest) =>
  ({ control: () => h("input", { autocomplete: "off", ...attributes }), show: String, read: String, describe: String, ...rest });

/**
 * Reads digits, also the full-width ones of a Chinese keyboard.
 * @type {(isValid: (text: string) => boolean, convert: (text: string) => unknown) => Kind["read"]}
 */
const digits = (isValid, convert) => (typed) => {
  const text = typed.normalize("NFKC");
  return isValid(text) ? convert(text) : undefined;
};

/** @param {string} text */
const isWhole = (text) => /^[-+]?\d+$/.test(text);

/** @param {string} text */
const isCount = (text) => isWhole(text) && Number.isSafeInteger(Number(text));

export const text = input({});
export const paragraph = input({}, { control: () => h("textarea", { rows: 2 }) });
export const id = input({ inputmode: "numeric" }, { read: digits(isWhole, (whole) => String(BigInt(whole))), rule: t("rule.id") });
export const count = input({ inputmode: "numeric" }, { read: digits(isCount, Number), describe: formatCount, rule: t("rule.count") });
export const amount = input({ inputmode: "decimal" }, { read: digits(isAmount, String), rule: t("rule.amount") });

/** A phone's numeric keypad has no minus. */
export const difference = { ...count, control: text.control, rule: t("rule.difference") };

export const seconds = input({ inputmode: "decimal" }, {
  read: digits(isAmount, Number),
  describe: (value) => (isAmount(String(value)) ? formatDuration(Number(value)) : value),
  rule: t("rule.seconds"),
  unit: t("seconds"),
});

export const flag = input({ type: "checkbox" }, { read: (_, box) => box.checked, describe: (value) => t(value ? "yes" : "no") });

/**
 * @param {readonly string[]} values
 * @param {(value: string) => string} describe
 */
export const choice = (values, describe) =>
  input({}, { control: () => h("select", {}, ...values.map((value) => h("option", { value }, describe(value)))), describe });

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {string | number} time */
function onLocalClock(time) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

export const moment = input({ type: "datetime-local", step: 1, max: "9999-12-31T23:59" }, {
  show: onLocalClock,
  // A Date moves a time that the clocks skip, so it no longer reads as it was typed.
  read: (typed) => (onLocalClock(typed).startsWith(typed) ? new Date(typed).toISOString() : undefined),
  describe: formatTime,
  rule: t("rule.moment", { zone }),
  async remark(typed) {
    const isRepeated = [HOUR_MS / 2, HOUR_MS].some((shiftMs) => onLocalClock(Date.parse(typed) + shiftMs).startsWith(onLocalClock(typed)));
    return isRepeated && t("timeRepeats");
  },
});

/**
 * Resolves to the picture if the storefront could show it.
 * @param {string} src
 */
async function loadPicture(src) {
  if (!/^(https:\/\/|data:image\/)/i.test(src)) return undefined;
  const image = h("img", { src, alt: t("preview") });
  const loading = image.decode().then(() => image, () => undefined);
  return Promise.race([loading, sleep(PICTURE_TIMEOUT_MS).then(() => undefined)]);
}

export const picture = input({ inputmode: "url" }, {
  read: async (src) => (await loadPicture(src)) && src,
  rule: t("rule.picture"),
  remark: async (src) => (await loadPicture(src)) ?? t("noPreview"),
});

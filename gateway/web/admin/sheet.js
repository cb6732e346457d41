// Turns a file or pasted text into rows of cells. The browser decodes it, in the encoding that the
// operator names, and the gateway's reader splits it.

import { call, complaintAboutReading } from "./backend.js";
import { t } from "./words.js";

/** A character takes up to three bytes, and a request's body may have a million. */
const PART_LENGTH = 300_000;

/** Rows that stand at the top of every part, so that all parts are split alike. */
const HEAD_ROWS = 10;

/** By their names in the Encoding Standard. */
export const ENCODINGS = {
  "utf-8": "UTF-8",
  "windows-1252": "Windows-1252",
  gb18030: "GBK, GB 18030",
  "utf-16le": "UTF-16",
  "utf-16be": "UTF-16 BE",
  "windows-1250": "Windows-1250",
  "windows-1251": "Windows-1251",
  big5: "Big5",
  shift_jis: "Shift JIS",
  "euc-kr": "EUC-KR",
};

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} lengthOf
 */
export function inParts(items, lengthOf) {
  /** @type {Item[][]} */
  const parts = [];
  let length = Infinity;
  for (const item of items) {
    if (length > PART_LENGTH) {
      parts.push([]);
      length = 0;
    }
    parts[parts.length - 1].push(item);
    length += lengthOf(item);
  }
  return parts;
}

/**
 * Resolves to the rows, or to a complaint.
 * @param {string} text
 * @returns {Promise<string[][] | string>}
 */
export async function readText(text) {
  const records = text.match(/(?=[^])[^"\r\n]*(?:"[^"]*"?[^"\r\n]*)*(?:\r\n?|\n|$)/g) ?? [];
  /** @type {string[][]} */
  let rows = [];
  for (const part of inParts(records, (record) => record.length)) {
    const head = records.slice(0, Math.min(rows.length, HEAD_ROWS));
    const reply = await call("POST", "/sheets", { body: new Blob([[...head, ...part].join("")]), headers: { "Content-Type": "text/csv" } });
    if (!reply.ok) {
      const detail = reply.body.detail?.replace(/(?<=^Row )\d+/, (/** @type {string} */ row) => Number(row) + rows.length - head.length);
      return complaintAboutReading({ ...reply, body: { ...reply.body, detail } });
    }
    rows = rows.concat(reply.body.rows.slice(head.length));
  }
  return rows.map((cells) => cells.map((cell) => cell.trim()));
}

/**
 * @param {Blob} file
 * @param {keyof typeof ENCODINGS} encoding
 */
export async function readFile(file, encoding) {
  try {
    return await readText(new TextDecoder(encoding, { fatal: true }).decode(await file.arrayBuffer()));
  } catch (error) {
    return error instanceof TypeError ? t("wrongEncoding", { encoding: ENCODINGS[encoding] }) : t("fileIsGone");
  }
}

// Repeats a draw from its published values, by the steps in the manual.

import { sleep } from "/common/timing.js";

const DIGESTS_AT_ONCE = 5000;

const encoder = new TextEncoder();

/** @param {string} text */
async function digest(text) {
  const words = new DataView(await crypto.subtle.digest("SHA-256", encoder.encode(text)));
  return [0, 8, 16, 24].map((offset) => words.getBigUint64(offset).toString(16).padStart(16, "0")).join("");
}

/**
 * @param {Draw} draw
 * @param {string} list the frozen tickets, as published
 * @param {string[]} asked the tickets whose places are wanted
 * @param {(fraction: number) => void} onProgress
 * @returns {Promise<{isSecretRight: boolean, isListRight: boolean, places: Map<string, number>}>} places of those in the list
 */
export async function verifyDraw(draw, list, asked, onProgress) {
  const tickets = list.split("\n");
  const isSecretRight = (await digest(draw.secret ?? "")) === draw.commitment;
  const isListRight = tickets.pop() === "" && (await digest(list)) === draw.entries_digest && tickets.length === draw.entries &&
    tickets.every((each, i) => i === 0 || tickets[i - 1] < each);

  const seed = await digest(`${draw.secret}:${draw.entries_digest}:${draw.beacon_value ?? ""}`);
  const own = await Promise.all(asked.filter((ticket) => tickets.includes(ticket))
    .map(async (ticket) => ({ ticket, lot: await digest(`${seed}:${ticket}`), place: 1 })));
  for (let done = 0; own.length > 0 && done < tickets.length; done += DIGESTS_AT_ONCE) {
    onProgress(done / tickets.length);
    // Digests that resolve at once would keep the page from drawing until the last of them.
    await sleep(0);
    const lots = await Promise.all(tickets.slice(done, done + DIGESTS_AT_ONCE).map((each) => digest(`${seed}:${each}`)));
    for (const each of own) each.place += lots.filter((lot) => lot < each.lot).length;
  }
  return { isSecretRight, isListRight, places: new Map(own.map(({ ticket, place }) => [ticket, place])) };
}

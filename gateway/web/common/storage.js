// Remembers small values across reloads. A browser may forbid storage, so memory backs it up.

/** @type {Map<string, string>} what the browser refused to store, which lasts until the page is reloaded */
const unstored = new Map();

/**
 * Each `get` reads the storage afresh, because another tab may have written to it.
 * @template T
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} name
 * @returns {{get(): T | null, set(value: T | null): void}}
 */
export function remembered(area, name) {
  const key = `seckill.${name}`;
  return {
    get() {
      try {
        return JSON.parse(unstored.get(key) ?? window[area].getItem(key) ?? "null");
      } catch {
        return null;
      }
    },
    set(value) {
      try {
        if (value === null) window[area].removeItem(key);
        else window[area].setItem(key, JSON.stringify(value));
        unstored.delete(key);
      } catch {
        unstored.set(key, JSON.stringify(value));
      }
    },
  };
}

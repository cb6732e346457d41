// What every part uses: settings, messages, amounts and the pace of calls.

import { setTimeout as sleep } from "node:timers/promises";

const MAX_TRIES = 50;
const BUSY_PAUSE_MS = 1000;

/** A notice that its provider did not sign. */
export class Forgery extends Error {}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message || error.name : String(error));

/** @param {string} message becomes one line, whatever text went into it */
export const log = (message) => console.error(`seckill-checkout: ${message.replace(/\p{Cc}+/gu, " ")}`);

/**
 * An environment variable. Without a fallback it is required.
 * @param {string} name
 * @param {string} [fallback]
 */
export function setting(name, fallback) {
  const value = process.env[name]?.trim() || fallback;
  if (value === undefined) throw new Error(`${name} is not set`);
  return value;
}

/** @type {(name: string, fallback?: string) => URL} */
export function addressSetting(name, fallback) {
  const value = setting(name, fallback);
  if (!/^https?:\/\//i.test(value) || !URL.canParse(value)) throw new Error(`${name} must be an address such as https://shop.example`);
  return new URL(value);
}

/**
 * "19.90" with 2 decimals is 1990. It never rounds, since the ledger would then differ from the bank.
 * @type {(amount: string, decimals: number) => number}
 */
export function toUnits(amount, decimals) {
  const [whole, fraction = ""] = amount.split(".");
  const units = Number(whole + fraction.padEnd(decimals, "0").slice(0, decimals));
  if (/[^0]/.test(fraction.slice(decimals)) || !Number.isSafeInteger(units)) {
    throw new RangeError(`${amount} cannot be paid with ${decimals} decimals`);
  }
  return units;
}

/** @type {(units: number, decimals: number) => string} */
export function fromUnits(units, decimals) {
  const digits = String(units).padStart(decimals + 1, "0");
  return decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
}

/**
 * A queue for one kind of call to a provider. A call that it turns away as one too many goes to the back.
 * @param {import("./types.js").Provider} provider
 */
export function pacer({ callsPerSecond, isBusy }) {
  let nextTurn = 0;

  /**
   * @template T
   * @param {() => Promise<T>} call
   * @param {(waitMs: number) => Promise<void>} [beforeWait]
   * @returns {Promise<T>}
   */
  return async function inTurn(call, beforeWait) {
    for (let tries = 1; ; tries++) {
      nextTurn = Math.max(nextTurn, performance.now());
      const turn = Math.max(nextTurn, tries > 1 ? performance.now() + BUSY_PAUSE_MS : 0);
      nextTurn += 1000 / callsPerSecond;
      if (turn > performance.now()) {
        await beforeWait?.(turn - performance.now());
        await sleep(Math.max(0, turn - performance.now()));
      }
      try {
        return await call();
      } catch (error) {
        if (!isBusy(error) || tries === MAX_TRIES) throw error;
      }
    }
  };
}

/**
 * Does a chore again and again. A failure is logged when it begins.
 * @type {(what: string, pauseMs: number, chore: () => Promise<unknown>) => Promise<never>}
 */
export async function keepDoing(what, pauseMs, chore) {
  for (let lastFailure = ""; ; await sleep(pauseMs)) {
    const failure = await chore().then(() => "", messageOf);
    if (failure && failure !== lastFailure) log(`cannot ${what}: ${failure}`);
    lastFailure = failure;
  }
}

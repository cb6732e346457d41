// The /v1/admin routes, and the token that opens them. The token lasts as long as the tab.

import { request } from "/common/api.js";
import { remembered } from "/common/storage.js";
import { translated } from "./refusals.js";
import { t } from "./words.js";

/** @typedef {import("/common/api.js").RequestOptions} RequestOptions */

/** @type {ReturnType<typeof remembered<string>>} */
const token = remembered("sessionStorage", "admin-token");

/** Fires "change" on signing in or out. Its `detail` says why, unless the operator chose to. */
export const tokenChanges = new EventTarget();

/** Fires "change" after the operator has changed something, so that every panel can catch up. */
export const edits = new EventTarget();

export const hasToken = () => token.get() !== null;

/**
 * @param {string | null} value
 * @param {string} [reason]
 */
function setToken(value, reason) {
  if (value === token.get()) return;
  token.set(value);
  tokenChanges.dispatchEvent(new CustomEvent("change", { detail: reason }));
}

export const signOut = () => setToken(null);

/**
 * Resolves to a complaint, or to nothing when signed in.
 * @param {string} typed
 */
export async function signIn(typed) {
  // Copying from a chat or a document brings invisible characters along.
  const value = typed.replace(/\p{Cf}/gu, "").trim();
  const stray = /[^ -~]/u.exec(value)?.[0];
  if (stray) return t("strayInToken", { character: stray });
  const reply = await request("GET", "/v1/admin/gateway", { headers: { Authorization: `Bearer ${value}` } });
  if (!reply.ok) return reply.status === 401 ? t("wrongToken") : complaintAboutReading(reply);
  setToken(value);
}

/**
 * @param {string} method
 * @param {string} path after /v1/admin
 * @param {RequestOptions} [options]
 */
export async function call(method, path, options) {
  const sent = token.get();
  const reply = await request(method, `/v1/admin${path}`, { ...options, headers: { ...options?.headers, Authorization: `Bearer ${sent}` } });
  if (reply.status === 401 && sent === token.get()) setToken(null, t("tokenChanged"));
  return reply;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {RequestOptions} [options]
 */
export async function change(method, path, options) {
  const reply = await call(method, path, options);
  edits.dispatchEvent(new Event("change"));
  return reply;
}

/**
 * Leaves out the parameters that are empty.
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} parameters
 */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return `${path}?${given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join("&")}`;
}

/**
 * Whether a change may have been made although the reply does not say so. A 502 is a proxy's.
 * @param {Reply} reply
 */
export const isInDoubt = ({ status }) => [0, 502, 504].includes(status);

/** @param {Reply} reply that refuses a change */
export function complaintAbout(reply) {
  const { code, detail = `HTTP ${reply.status}` } = reply.body;
  return isInDoubt(reply) ? t("inDoubt") : translated(detail) ?? t.find(`problem.${code}`) ?? t("refused", { detail });
}

/** @param {Reply} reply that refuses a request which changes nothing */
export const complaintAboutReading = (reply) => (isInDoubt(reply) ? t("noAnswer") : complaintAbout(reply));

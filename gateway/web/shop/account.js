// Signing in and out, registering, and changing a password.

import { h } from "/common/dom.js";
import { remembered } from "/common/storage.js";
import { actionButton, ask, field } from "/common/widgets.js";
import { signInAddress } from "./links.js";
import { describe, outcomeOf } from "./outcome.js";
import { mayHaveActed } from "./send.js";
import { refreshBuyer, requestOwn, session } from "./session.js";
import { t } from "./words.js";

/** @type {(name: string, autocomplete: "current-password" | "new-password") => HTMLInputElement} */
const passwordInput = (name, autocomplete) => h("input", { name, type: "password", required: true, autocomplete });

/** @type {ReturnType<typeof remembered<true>>} whether a new account or password was sent from this browser, and never answered */
const isUnanswered = remembered("localStorage", "account-in-doubt");

/**
 * Resolves to a complaint if the change to the account was refused.
 * @param {Reply} reply
 */
async function conclude(reply) {
  if (reply.ok) return refreshBuyer(true);
  const { code, reason, member } = reply.body;
  const text = t.find(`account.${code}.${reason}`) ?? t.find(`account.${code}`) ?? describe(mayHaveActed(reply) ? { result: "unsure" } : outcomeOf(reply));
  return member ? { field: member, text } : text;
}

/** @type {(method: string, body?: object) => Promise<Reply>} */
const changeSession = (method, body) => requestOwn(method, "/v1/sessions", { body });

/**
 * Makes an account or changes its password. Neither can be repeated, so if the answer is lost, or
 * an earlier one was, signing in shows whether it was done.
 * @param {string} method
 * @param {string} path
 * @param {object} body
 * @param {{login?: string, password: string}} credentials that hold once it is done
 */
async function setCredentials(method, path, body, credentials) {
  const wasUnanswered = isUnanswered.get();
  isUnanswered.set(true);
  let reply = await requestOwn(method, path, { body });
  if (mayHaveActed(reply) || (wasUnanswered && (reply.status === 401 || ["login_taken", "wrong_password"].includes(reply.body.code)))) {
    const proof = await changeSession("POST", credentials);
    if (proof.ok) reply = proof;
  }
  if (!mayHaveActed(reply)) isUnanswered.set(reply.ok ? null : wasUnanswered);
  return conclude(reply);
}

/**
 * Shows a dialog with a link to a second one, which takes its place.
 * @param {string} title
 * @param {import("/common/widgets.js").Form} form
 * @param {string} linkLabel
 * @param {() => Promise<unknown>} showOther
 */
async function askOrSwitch(title, form, linkLabel, showOther) {
  let switched = false;
  const click = () => {
    switched = true;
    link.closest("dialog")?.close();
  };
  const link = h("button", { type: "button", class: "link", click }, linkLabel);
  await ask(title, { ...form, content: [...form.content, link] });
  if (switched) await showOther();
}

/**
 * @param {boolean} isNew whether to register
 * @param {string} typed the login so far
 * @returns {Promise<void>}
 */
function askForCredentials(isNew, typed) {
  const login = h("input", { name: "login", required: true, autocomplete: "username", autocapitalize: "none", spellcheck: "false", value: typed });
  const password = passwordInput("password", isNew ? "new-password" : "current-password");
  const title = t(isNew ? "register" : "signIn");
  const form = {
    content: [field(t("login"), login), field(t("password"), password, isNew ? t("passwordHint") : undefined)],
    action: title,
    submit() {
      const credentials = { login: login.value, password: password.value };
      return isNew ? setCredentials("POST", "/v1/accounts", credentials, credentials) : changeSession("POST", credentials).then(conclude);
    },
  };
  return askOrSwitch(title, form, t(isNew ? "toSignIn" : "toRegister"), () => askForCredentials(!isNew, login.value));
}

/** @param {string} login */
async function askForNewPassword(login) {
  const current = passwordInput("password", "current-password");
  const wanted = passwordInput("new_password", "new-password");
  const changed = await ask(t("changePassword"), {
    content: [field(t("currentPassword"), current), field(t("newPassword"), wanted, t("passwordHint"))],
    action: t("changePassword"),
    submit: () => setCredentials("PUT", "/v1/accounts/password", { password: current.value, new_password: wanted.value }, { login, password: wanted.value }),
  });
  if (changed) await ask(t("passwordChanged"), { content: [h("p", {}, t("othersSignedOut"))], action: t("done"), submit: async () => {} });
}

/** @param {string} login */
function showAccount(login) {
  const form = {
    content: [h("p", {}, t("signedInAs", { login }))],
    action: t("signOut"),
    submit: () => changeSession("DELETE").then(conclude),
  };
  return askOrSwitch(t("account"), form, t("changePassword"), () => askForNewPassword(login));
}

/** Offers whichever way to sign in the shop has. */
export async function signIn() {
  const address = signInAddress();
  if (session.config.accounts) await askForCredentials(false, "");
  else if (address) location.assign(address);
  else await ask(t("signIn"), { content: [h("p", {}, t("signInAtShop"))], action: t("done"), submit: () => refreshBuyer() });
}

/** The header's button. A buyer whom the shop signed in has no account here to manage. */
export function accountControl() {
  if (!session.buyer) return actionButton(t("signIn"), signIn);
  const { login } = session.buyer;
  return login ? actionButton(t("account"), () => showAccount(login)) : null;
}

/** What a buyer sees on every screen once their session has ended by itself. */
export const lapseNotice = () => (session.hasLapsed ? [t("lapsed"), actionButton(t("signInAgain"), signIn)] : []);

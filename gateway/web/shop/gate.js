// Gets the token that a gated sale wants, asking the buyer a question if the gate is a captcha.

import { h } from "/common/dom.js";
import { actionButton, ask, field } from "/common/widgets.js";
import { describe, outcomeOf } from "./outcome.js";
import { requestOwn } from "./session.js";
import { t } from "./words.js";

/**
 * @param {string} saleId
 * @param {"challenge" | "token"} step
 * @param {object} [body]
 */
async function knock(saleId, step, body = {}) {
  const outcome = outcomeOf(await requestOwn("POST", `/v1/sales/${saleId}/${step}`, { body }));
  // A gate buys nothing, so its silence leaves nothing in doubt.
  return outcome.result === "unknown" ? { result: "failed" } : outcome;
}

/**
 * @param {string} saleId
 * @param {string} action the label of its button
 * @returns {Promise<Outcome>}
 */
async function solveCaptcha(saleId, action) {
  let question = await knock(saleId, "challenge");
  if (question.result !== "ok") return question;
  /** @type {Outcome} */
  let passage = { result: "abandoned" };
  const image = h("img", { class: "captcha", src: question.image, alt: t("captchaPicture") });
  // Not inputmode="numeric": a phone's number pad has no minus sign.
  const answer = h("input", { required: true, autocomplete: "off", maxlength: 16, autofocus: true });

  /** Resolves to whether there is a new question. If not, `passage` says why. */
  async function nextQuestion() {
    question = await knock(saleId, "challenge");
    if (!question.image) {
      passage = question;
      image.closest("dialog")?.close();
      return false;
    }
    image.src = question.image;
    answer.value = "";
    answer.focus();
    return true;
  }

  async function submit() {
    const outcome = await knock(saleId, "token", { challenge: question.challenge, answer: answer.value });
    if (outcome.result !== "bad_answer") passage = outcome;
    // A question allows one guess.
    else if (await nextQuestion()) return describe(outcome);
  }

  const content = [image, field(t("captchaAnswer"), answer), actionButton(t("captchaAnother"), nextQuestion, "link")];
  await ask(t("captchaTitle"), { content, action, submit });
  return passage;
}

/**
 * A token is also what shows that the buyer was invited, or admitted from a room. A room's captcha
 * is asked once, on entering.
 * @param {Sale} sale
 * @param {"buy" | "enter"} purpose
 * @returns {Promise<Outcome>}
 */
export async function passGate(sale, purpose) {
  const isFromRoom = sale.allocation === "room" && purpose === "buy" && !sale.is_presale;
  if (sale.gate === "captcha" && !isFromRoom) return solveCaptcha(sale.sale_id, t(purpose));
  const needsToken = sale.gate !== "open" || sale.invite_only || isFromRoom || (sale.is_presale && purpose === "buy");
  return needsToken ? knock(sale.sale_id, "token") : { result: "ok" };
}

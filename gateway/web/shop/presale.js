// Says that the buyer is invited, or takes the code that invites them.

import { h, setText } from "/common/dom.js";
import { actionButton, ask, field } from "/common/widgets.js";
import { signIn } from "./account.js";
import { isToCome, stateNow } from "./clock.js";
import { asChange, describe } from "./outcome.js";
import { insist } from "./send.js";
import { session } from "./session.js";
import { takesInvitations } from "./standing.js";
import { t } from "./words.js";

/**
 * @param {string} id the product's
 * @param {() => Promise<void>} onInvited
 */
export function presale(id, onInvited) {
  const news = h("p", { class: "notice good", role: "status" });
  const link = actionButton(t("haveCode"), askForCode, "link");

  async function askForCode() {
    if (!session.buyer) await signIn();
    if (!session.buyer) return;
    const code = h("input", { name: "code", required: true, autocomplete: "off", autocapitalize: "characters", spellcheck: "false" });
    async function submit() {
      const outcome = await insist("POST", `/v1/sales/${id}/redeem`, { body: { code: code.value } });
      if (outcome.result === "ok") return onInvited();
      return { field: "code", text: describe(outcome.status === 400 ? { result: "bad_code" } : asChange(outcome)) };
    }
    await ask(t("codeTitle"), { content: [field(t("code"), code)], action: t("useCode"), submit });
  }

  return {
    news,
    link,
    /** @type {(whole: Sale, invitation: Standing["invitation"]) => void} */
    update(whole, invitation) {
      const isRelevant = takesInvitations(whole) && stateNow(whole) !== "ended";
      // A code may give an earlier start than the invitation does.
      link.hidden = !isRelevant || (invitation !== null && !isToCome(invitation.starts_at));
      setText(news, isRelevant && invitation ? t("invited") : "");
    },
  };
}

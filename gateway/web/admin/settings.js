// The settings of sales and groups. One row here puts a setting in the forms, the history and the conflicts.

import { say } from "/common/language.js";
import { amount, choice, count, flag, id, moment, paragraph, picture, seconds, text } from "./kinds.js";
import { t } from "./words.js";

const LONGEST_VALUE = 60;

/**
 * @typedef {object} Place
 * @property {Role[]} [of] who has it, if not all
 * @property {unknown} [initial] the database's default
 * @property {boolean} [fixed] it cannot be edited
 * @property {boolean} [inDetails] it is a key of `details`
 *
 * @typedef {import("./inputs.js").Field & Place} Setting
 */

/** @type {import("/common/language.js").Phrase} */
const NO_LIMIT = ["Empty: no limit.", "留空表示不限。"];

/** @type {Role[]} */
const BOUGHT = ["sale", "member"];

/** @type {Role[]} a member has its group's */
const SHARED = ["sale", "group"];

const gate = choice(["open", "token", "captcha"], (value) => t.find(`gate.${value}`) ?? value);
const allocation = choice(["first_come", "waitlist", "draw", "room"], (value) => t.find(`allocation.${value}`) ?? value);

/** @type {(...allocations: Allocation[]) => Setting["when"]} a form without the choice shows the setting */
const under = (...allocations) => (typed) => !typed.allocation || allocations.some((each) => each === typed.allocation);

/** @type {Setting[]} */
export const SETTINGS = [
  { name: "name", kind: text, required: true, span: 6, label: ["Name", "名称"] },
  { name: "sale_id", of: BOUGHT, kind: id, required: true, fixed: true, span: 3, label: ["Sale id", "活动编号"], hint: ["A whole number of your choice.", "自定义的整数。"] },
  { name: "group_id", of: ["group"], kind: id, required: true, fixed: true, span: 3, label: ["Group id", "分组编号"], hint: ["One that no sale has.", "不能与活动编号重复。"] },
  { name: "stock", of: BOUGHT, kind: count, required: true, fixed: true, span: 3, label: ["Stock", "库存"] },
  { name: "stock", of: ["group"], kind: count, fixed: true, span: 3, label: ["Cap", "总量上限"], hint: ["Units over all members. Empty: none.", "所有成员合计，留空表示不限。"] },
  { name: "starts_at", kind: moment, span: 3, label: ["Opens", "开始时间"], hint: ["Empty: at once.", "留空表示立即开始。"] },
  { name: "ends_at", kind: moment, span: 3, label: ["Ends", "结束时间"], hint: ["Empty: never.", "留空表示不限。"] },
  { name: "price", of: SHARED, kind: amount, label: ["Price", "价格"], hint: ["Such as 19.90.", "例如 19.90。"] },
  { name: "price", of: ["member"], kind: amount, label: ["Price", "价格"], hint: ["Empty: the group's.", "留空表示同分组。"] },
  { name: "list_price", of: BOUGHT, kind: amount, inDetails: true, label: ["List price", "原价"], hint: ["Shown struck out.", "以划线价显示。"] },
  { name: "currency", kind: text, label: ["Currency", "币种"], hint: ["Such as USD.", "例如 CNY。"] },
  { name: "per_buyer", kind: count, initial: 1, label: ["Units per buyer", "每人限购"], hint: NO_LIMIT },
  { name: "hold", of: SHARED, kind: seconds, label: ["Time to pay", "付款时限"], hint: ["Empty: confirmed at once.", "留空表示下单即确认。"] },
  { name: "gate", of: SHARED, kind: gate, initial: "open", label: ["Gate", "验证方式"] },
  { name: "max_attempts", of: SHARED, kind: count, label: ["Attempts per buyer", "每人尝试次数"], hint: NO_LIMIT },
  { name: "attempt_window", of: SHARED, kind: seconds, required: true, initial: 5, label: ["Window", "时间窗口"], hint: ["For counting attempts.", "用于统计尝试次数。"] },
  { name: "token_ttl", of: SHARED, kind: seconds, required: true, initial: 300, label: ["Token lifetime", "令牌有效期"], hint: ["Behind a gate.", "需验证时生效。"] },
  { name: "allocation", of: SHARED, kind: { ...allocation, remark: async (value) => t.find(`about.${value}`) }, initial: "first_come", span: 3, label: ["Allocation", "分配方式"] },
  { name: "invite_only", of: SHARED, kind: flag, initial: false, span: 3, label: ["By invitation only", "仅限受邀者"], hint: ["Others need a code.", "其他人需要兑换码。"] },
  { name: "offer_hold", of: SHARED, kind: seconds, when: under("waitlist", "draw"), label: ["Time for an offer", "获购后付款时限"], hint: ["Empty: the time to pay.", "留空表示同付款时限。"] },
  { name: "pace", of: SHARED, kind: count, when: under("waitlist", "draw", "room"), label: ["Pace", "放行速度"], hint: ["Buyers served a minute.", "每分钟放行的人数。"] },
  { name: "beacon", of: SHARED, kind: text, when: under("draw", "room"), label: ["Beacon", "随机信标"], hint: ["Optional. Names a public random value, to come after the opening.", "选填。指明一个在开始后才公布的公开随机值。"] },
  { name: "description", kind: paragraph, inDetails: true, span: 3, label: ["Description", "商品描述"] },
  { name: "picture", kind: picture, inDetails: true, span: 3, label: ["Picture", "商品图片"], hint: ["An https: address or a data: URI.", "https: 地址或 data: URI。"] },
];

/** @param {Role} role */
export const settingsOf = (role) => SETTINGS.filter(({ of }) => of?.includes(role) ?? true);

/**
 * @param {Terms} sale
 * @returns {Record<string, unknown>} by the name of each setting
 */
export const valuesOf = (sale) =>
  Object.fromEntries(SETTINGS.map(({ name, inDetails }) => [name, /** @type {any} */ (inDetails ? sale.details : sale)?.[name]]));

/**
 * @param {Setting | undefined} setting
 * @param {unknown} value
 */
export function describeValue(setting, value) {
  if (value == null || /^-?infinity$/.test(String(value))) return t("none");
  const words = typeof value === "object" ? JSON.stringify(value) : (setting?.kind ?? text).describe(value);
  return words.length > LONGEST_VALUE ? `${words.slice(0, LONGEST_VALUE)}…` : words;
}

/**
 * A line for a setting that changed. Each key of `details` counts as a setting.
 * @param {string} name
 * @param {any} from
 * @param {any} to
 * @returns {string[]}
 */
export function describeEdit(name, from, to, inDetails = false) {
  if (JSON.stringify(from) === JSON.stringify(to)) return [];
  if (name === "details" && !inDetails) return Object.keys({ ...from, ...to }).flatMap((key) => describeEdit(key, from?.[key], to?.[key], true));
  const setting = SETTINGS.find((each) => each.name === name && Boolean(each.inDetails) === inDetails);
  return [`${setting ? say(setting.label) : name}: ${describeValue(setting, from)} → ${describeValue(setting, to)}`];
}

/** @type {(before: any, after: any) => string[]} of two readings of a sale */
export const describeEdits = (before, after) =>
  [...new Set(SETTINGS.filter(({ fixed, inDetails }) => !fixed && !inDetails).map(({ name }) => name)), "details"]
    .flatMap((name) => describeEdit(name, before[name], after[name]));

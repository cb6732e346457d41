// Sales and groups share their ids and their controls, so one page serves both. Either is a subject.

/**
 * @param {Subject} subject
 * @returns {subject is Group}
 */
export const isGroup = (subject) => !("sale_id" in subject);

/** @param {Subject} subject */
export const idOf = (subject) => (isGroup(subject) ? subject.group_id : subject.sale_id);

/** @param {Subject} subject */
export const pathOf = (subject) => `/sales/${idOf(subject)}`;

/** @param {Subject} subject */
export const linkTo = (subject) => `#${pathOf(subject)}`;

/**
 * @param {Subject} subject
 * @returns {Role}
 */
export const roleOf = (subject) => (isGroup(subject) ? "group" : subject.group_id === null ? "sale" : "member");

/** @param {{allocation?: string, starts_at?: string | null}} terms */
export const isDrawnAtOnce = ({ allocation, starts_at }) => allocation === "draw" && !(Date.parse(starts_at ?? "") > Date.now());

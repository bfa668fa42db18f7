// Markup, numbers and times. Preact sets users' text as text, never as markup.
import { h, htm } from "../libraries.min.js";

export const html = htm.bind(h);

export const number = (value) => value.toLocaleString("en");
export const counted = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const person = (author) => author?.replace(/ <.*/, "") ?? "";
/** The text, unless it only says its title again. */
export const beyond = (title, text) => ([title, `${title}.`].includes(text) ? "" : text);
/** Rounded as it is shown, so that a bar that reads 80% is green. */
export const level = (share) => {
  const shown = Math.round(100 * share);
  return shown >= 80 ? "good" : shown >= 50 ? "fair" : "bad";
};

const twoDigits = (n) => String(n).padStart(2, "0");
const clock = (at) => `${twoDigits(at.getHours())}:${twoDigits(at.getMinutes())}`;

function offset(at) {
  const minutes = -at.getTimezoneOffset();
  const size = Math.abs(minutes);
  return `${minutes < 0 ? "-" : "+"}${twoDigits(Math.trunc(size / 60))}:${twoDigits(size % 60)}`;
}

/** The user's own day, as 2026-03-01. */
export function day(time) {
  if (!time) return "";
  const at = new Date(time);
  return `${at.getFullYear()}-${twoDigits(at.getMonth() + 1)}-${twoDigits(at.getDate())}`;
}

/** By the user's clock, as 2026-03-01 14:30 UTC+01:00. */
export function minute(time) {
  if (!time) return "";
  const at = new Date(time);
  return `${day(time)} ${clock(at)} UTC${offset(at).replace("+00:00", "")}`;
}

/** The daemon takes a bare day as UTC's, so the user's is sent as its first or last moment. */
export function edgeOfDay(typed, edge) {
  const local = `${typed}T${edge === "end" ? "23:59:59.999" : "00:00:00"}`;
  return local + offset(new Date(local));
}

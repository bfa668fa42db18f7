// Markup, numbers and times. Preact sets users' text as text, never as markup.
import { h, htm } from "../libraries.min.js";

export const html = htm.bind(h);

export const number = (value) => value.toLocaleString("en");
export const counted = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const day = (time) => time?.slice(0, 10) ?? "";
export const minute = (time) => time?.slice(0, 16).replace("T", " ") ?? "";
export const person = (author) => author?.replace(/ <.*/, "") ?? "";
/** Rounded as it is shown, so that a bar that reads 80% is green. */
export const level = (share) => {
  const shown = Math.round(100 * share);
  return shown >= 80 ? "good" : shown >= 50 ? "fair" : "bad";
};

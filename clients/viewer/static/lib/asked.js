// What the user asks with. It is in the address, but for the end of a log too long for a link.
import { useEffect, useState } from "../libraries.min.js";
import { html, number } from "./format.js";
import { useRoute } from "./route.js";
import { store, update, useStore } from "./store.js";

const MOST_LINKED_CHARS = 4000;
const TYPING_MS = 200;

/** The change of address that asks `text` under this name. */
export function asking(name, text) {
  update({ asked: { ...store.asked, [name]: text } });
  return { [name]: text.slice(0, MOST_LINKED_CHARS).toWellFormed() };
}

/** `isCut` says that a link or a reload has lost the text's end. */
export function useAsked(name) {
  const linked = useRoute().get(name) ?? "";
  const whole = useStore("asked")[name] ?? "";
  const isHeld = whole.slice(0, MOST_LINKED_CHARS).toWellFormed() === linked;
  return { text: isHeld ? whole : linked, isCut: !isHeld && linked.length === MOST_LINKED_CHARS };
}

export function CutNotice({ when }) {
  if (!when) return null;
  return html`<p class="notice">An address holds only the first ${number(MOST_LINKED_CHARS)}${" "}
    characters of a text. Paste it again to ask with all of it.</p>`;
}

/** The value, once typing has paused. */
export function useSettled(value) {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => settle(value), TYPING_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

// A date's field that leaves what is being typed alone.
import { useLayoutEffect, useRef, useState } from "../libraries.min.js";
import { day, edgeOfDay, html } from "./format.js";

/** `onChoose` gets the moment at the `edge` of the user's day, or null if the field is emptied. */
export function DayField({ time, edge, onChoose, ...rest }) {
  const input = useRef();
  const [isTyping, setTyping] = useState(false);
  const shown = Number.isNaN(Date.parse(time)) ? "" : day(time);
  useLayoutEffect(() => {
    if (!isTyping) input.current.value = shown;
  }, [shown, isTyping]);
  // On its way to 2024 a year is 0002, 0020 and 0202, which `min` keeps from being taken.
  const take = ({ target: { validity, value } }) =>
    validity.valid && onChoose(value ? edgeOfDay(value, edge) : null);
  return html`<input ...${rest} ref=${input} type="date" min="1970-01-01" max="9999-12-31"
    onInput=${take} onFocus=${() => setTyping(true)} onBlur=${() => setTyping(false)} />`;
}

// Small parts that every view uses.
import { useState } from "../libraries.min.js";
import { html, level, number, percent } from "./format.js";
import { go, useRoute } from "./route.js";

/** Plain text, in which `backticks` mark code. `draw` may turn each part into more than text. */
export function Prose({ text, draw = (part) => part }) {
  const parts = text.split(/`+([^`\n]+)`+/).map(draw);
  return parts.map((part, n) => (n % 2 ? html`<code>${part}</code>` : part));
}

/** It wraps after a slash, and not within a name. */
export function Path({ of }) {
  return of.split(/(?<=\/)/).map((part) => html`${part}<wbr />`);
}

/** A text that starts folded if it is long, and says so. */
export function Long({ text, chars = 300, as: Text = Prose }) {
  const [isWhole, setWhole] = useState(false);
  if (text.length <= 1.2 * chars) return html`<${Text} text=${text} />`;
  const shown = isWhole ? text : `${text.slice(0, chars).toWellFormed().trimEnd()}…`;
  return html`<${Text} text=${shown} />${" "}
    <button type="button" class="link" aria-expanded=${isWhole} onClick=${() => setWhole(!isWhole)}>
      ${isWhole ? "Show less" : `Show all ${number(text.length)} characters`}</button>`;
}

export function Badge({ tone = "", children, title }) {
  return html`<span class="badge ${tone}" title=${title}>${children}</span>`;
}

export function Private({ when }) {
  const title = "It is only in this clone";
  return when ? html` <${Badge} tone="private" title=${title}>private<//>` : null;
}

export function Meter({ share, label }) {
  return html`<span class="meter ${level(share)}" role="meter" aria-label=${label}
    aria-valuenow=${Math.round(100 * share)}><i style=${{ width: percent(share) }} /></span>`;
}

export function Empty({ title, children }) {
  return html`<div class="empty"><h3>${title}</h3><p>${children}</p></div>`;
}

export function Failure({ error }) {
  const isPassing = error.code === "indexing";
  return html`<p class="notice ${isPassing ? "" : "bad"}" role=${isPassing ? "status" : "alert"}>
    <${Prose} text=${error.message} /></p>`;
}

/** Calls its child with the answer, once there is one. */
export function Answer({ of, children }) {
  if (of.error) return html`<${Failure} error=${of.error} />`;
  if (!of.data) return html`<p class="muted loading" role="status">Loading…</p>`;
  return children(of.data);
}

export function Notes({ notes }) {
  return notes?.map((note) => html`<p class="notice"><${Prose} text=${note} /></p>`);
}

export function Section({ title, count, children }) {
  if (count === 0) return null;
  return html`<section><h3>${title} ${count > 1 && html`<small>${number(count)}</small>`}</h3>
    ${children}</section>`;
}

/** The chosen one of a panel's tabs, and how to choose another. */
export function useTab(names, key = "panel") {
  const asked = useRoute().get(key);
  return [names.includes(asked) ? asked : names[0], (name) => go({ [key]: name })];
}

export function Tabs({ names, chosen, onChoose }) {
  if (names.length < 2) return null;
  const onKey = (event) => {
    const at = names.indexOf(chosen);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = (to + names.length) % names.length;
    event.currentTarget.children[next].focus();
    onChoose(names[next]);
  };
  return html`<div class="tabs" role="tablist" onKeyDown=${onKey}>${names.map(
    (
      name,
    ) => html`<button key=${name} role="tab" aria-selected=${name === chosen} tabindex=${name === chosen ? 0 : -1}
      onClick=${() => onChoose(name)}>${name}</button>`,
  )}</div>`;
}

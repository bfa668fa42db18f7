// The Memory view's filters: in the address, and as the arguments of `list`.
import { DayField } from "../lib/day_field.js";
import { html } from "../lib/format.js";
import { go, useRoute } from "../lib/route.js";

const KINDS = {
  lesson: ["Lessons", { kind: "lesson" }],
  rule: ["Rules", { kind: "rule" }],
  decision: ["Decisions", { type: "Decision" }],
  entity: ["All entities", { kind: "entity" }],
  chat: ["Chats", { kind: "session" }],
};
const OUTCOMES = { fixed: ["Fixed"], failed: ["Not fixed"], unknown: ["Unknown"] };
const NAMES = ["kind", "outcome", "file", "since", "until"];

export const NO_FILTERS = Object.fromEntries(NAMES.map((name) => [`memory.${name}`, null]));

/** What opens Memory with these filters, and no others. */
export function inMemory(filters) {
  const chosen = Object.entries({ ...filters, show: "all" });
  const named = Object.fromEntries(chosen.map(([name, value]) => [`memory.${name}`, value]));
  return { view: "memory", ...NO_FILTERS, ...named };
}

export function wantedBy(route) {
  const [kind, outcome, file, since, until] = NAMES.map((name) => route.get(`memory.${name}`));
  return {
    ...KINDS[kind]?.[1],
    ...(outcome && { outcome }),
    ...(file?.trim() && { file: file.trim() }),
    ...(since && { since }),
    ...(until && { until }),
  };
}

function choose(name, value, options) {
  go({ [`memory.${name}`]: value, "more.memory": null }, options);
}

export function Filters() {
  return html`<div class="memory-filters" role="group" aria-label="Filters">
    <${Choice} name="kind" label="Kind" choices=${KINDS} />
    <${Choice} name="outcome" label="Outcome" choices=${OUTCOMES} />
    <${File} />
    <${Day} name="since" label="From" edge="start" />
    <${Day} name="until" label="Until" edge="end" />
  </div>`;
}

function Choice({ name, label, choices }) {
  const chosen = useRoute().get(`memory.${name}`) ?? "";
  return html`<label>${label}
    <select value=${chosen} aria-label=${label} onChange=${(event) => choose(name, event.target.value)}>
      <option value="">Any</option>
      ${Object.entries(choices).map(([value, [text]]) => html`<option value=${value}>${text}</option>`)}
    </select></label>`;
}

function File() {
  const value = useRoute().get("memory.file") ?? "";
  const onInput = (event) => choose("file", event.target.value, { replace: Boolean(value) });
  return html`<label class="wide">File or folder<input type="search" value=${value} onInput=${onInput} /></label>`;
}

function Day({ name, label, edge }) {
  const time = useRoute().get(`memory.${name}`);
  const onChoose = (value) => choose(name, value, { replace: Boolean(time) });
  return html`<label>${label}<${DayField} time=${time} edge=${edge} onChoose=${onChoose} /></label>`;
}

// The Memory view's filters: in the address, and as the arguments of `list`.
import { useLayoutEffect, useRef } from "../libraries.min.js";
import { edgeOfDay, html } from "../lib/format.js";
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
// While a year is being typed, it is 0002, 0020 and so on.
const DAY = /^[12]\d{3}-\d\d-\d\d$/;

export const NO_FILTERS = Object.fromEntries(NAMES.map((name) => [`memory.${name}`, null]));

export function wantedBy(route) {
  const [kind, outcome, file, since, until] = NAMES.map((name) => route.get(`memory.${name}`));
  return {
    ...KINDS[kind]?.[1],
    ...(outcome && { outcome }),
    ...(file?.trim() && { file: file.trim() }),
    ...(DAY.test(since) && { since: edgeOfDay(since, "start") }),
    ...(DAY.test(until) && { until: edgeOfDay(until, "end") }),
  };
}

function choose(name, value, options) {
  go({ [`memory.${name}`]: value, "more.memory": null }, options);
}

export function Filters() {
  return html`<div class="memory-filters" role="group" aria-label="Filters">
    <${Choice} name="kind" label="Kind" choices=${KINDS} />
    <${Choice} name="outcome" label="Outcome" choices=${OUTCOMES} />
    <${Typed} name="file" label="File or folder" type="search" />
    <${Typed} name="since" label="From" type="date" max="2999-12-31" />
    <${Typed} name="until" label="Until" type="date" max="2999-12-31" />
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

/** The address is written into it only when they differ, as that would undo half a date. */
function Typed({ name, label, ...rest }) {
  const value = useRoute().get(`memory.${name}`) ?? "";
  const input = useRef();
  useLayoutEffect(() => {
    if (input.current.value !== value) input.current.value = value;
  }, [value]);
  const onInput = (event) => choose(name, event.target.value, { replace: Boolean(value) });
  return html`<label class=${name === "file" ? "wide" : ""}>${label}
    <input ref=${input} ...${rest} onInput=${onInput} /></label>`;
}

// Every write to an entity, by edit, the newest first.
import { useQuery } from "../lib/api.js";
import { html, minute, person } from "../lib/format.js";
import { Evidence } from "../lib/evidence.js";
import { ENDLESS, List } from "../lib/list.js";
import { entityTarget, href, placeTarget } from "../lib/route.js";
import { Answer, Badge, Long, Private } from "../lib/ui.js";

// No person reads these, and every edit repeats the name.
const UNTOLD = ["anchor", "stands_for"];
const DEEDS = {
  "alive false": "forgot it",
  "reset true": "began it anew",
  "foreign_version true": "imported a new version of it",
};

export function History({ name, when }) {
  const history = useQuery("history", { name, limit: ENDLESS, ...when });
  return html`<${Answer} of=${history}>${({ writes }) =>
    html`<${List} name="history" items=${editsOf(writes)}>${(edit) => html`<${Edit} ...${edit} />`}<//>`}<//>`;
}

function editsOf(writes) {
  const firstName = writes.find((write) => write.field === "name");
  const isNews = (write) =>
    write.field === "name"
      ? write === firstName || write.value !== firstName.value
      : !UNTOLD.includes(write.field) && !(write.field === "alive" && write.value);
  const edits = Map.groupBy(writes, (write) => write.position);
  return [...edits]
    .map(([id, all]) => ({ id, first: all[0], writes: all.filter(isNews) }))
    .reverse();
}

function Edit({ first, writes }) {
  return html`<h3>${minute(first.time)} · ${person(first.author)}
      <${Private} when=${first.visibility === "private"} /></h3>
    ${writes.map((write) => html`<${Write} ...${write} />`)}
    ${!writes.length && html`<p class="write muted">restated it</p>`}`;
}

function Write({ field, value, removed, won, counts }) {
  const deed = field === "confirmed" ? "confirmed it" : DEEDS[`${field} ${value}`];
  const holds = won || field === "name";
  const change = html`<small>${value === null && "removed "}${field}</small>${" "}
    <${Value} field=${field} value=${value ?? removed ?? ""} />`;
  return html`<p class="write ${holds ? "" : "lost"}">${deed ?? change}${" "}
    ${!holds && html`<${Badge}>${counts ? "superseded" : "undone"}<//>`}</p>`;
}

/** What one field holds, with links where it names something. */
export function Value({ field, value }) {
  if (field === "evidence" && value) return html`<${Evidence} item=${value} />`;
  if (field === "relation" && value) {
    return html`${value.relationType} <a class="mention" href=${href(entityTarget(value.to))}>${value.to}</a>`;
  }
  if (field === "about" && value) {
    return value.map(
      (one, n) =>
        html`${n > 0 && ", "}<a href=${href(placeTarget(one))} class="mention">${one}</a>`,
    );
  }
  const said = field === "tags" && value ? value.join(", ") : (value.content ?? value);
  return html`<${Long} text=${typeof said === "string" ? said : JSON.stringify(said)} chars=${600} />`;
}

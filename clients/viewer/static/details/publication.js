// What sharing would give the team, word for word, before it is done.
import { useQuery } from "../lib/api.js";
import { html } from "../lib/format.js";
import { List } from "../lib/list.js";
import { Answer, Prose } from "../lib/ui.js";
import { Value } from "./entity_history.js";

export function Publication({ id, publish, cancel }) {
  const preview = useQuery("publishes", { name: id });
  return html`<div class="publication">
    <${Answer} of=${preview}>${(reply) => html`<${Contents} id=${id} ...${reply} />`}<//>
    <div class="row">${cancel}${preview.data?.entities.length > 0 && publish}</div>
  </div>`;
}

function Contents({ id, author, entities }) {
  if (!entities.length) return html`<p>All of it that can be shared already is.</p>`;
  return html`<p>This is written to a change file under the name ${author}, and the team has it once
      you commit that. ${id.startsWith("session:") && "The chat's own text is not shared."}</p>
    <${List} name="published.${id}" items=${entities}>${(one) => html`<${Published} ...${one} />`}<//>`;
}

function Published({ name, values }) {
  const inOrder = values.toSorted(([a], [b]) => (b === "observation") - (a === "observation"));
  const said = (field, value) =>
    value === null
      ? "One that you took back is removed."
      : html`<${Value} field=${field} value=${value} />`;
  return html`<strong><${Prose} text=${name} /></strong>
    <dl>${inOrder.map(([field, value]) => html`<dt>${field}</dt><dd>${said(field, value)}</dd>`)}</dl>`;
}

// One entity, lesson or rule: what it says, why to believe it, and who wrote it.
import { useQuery } from "../lib/api.js";
import { Evidence } from "../lib/evidence.js";
import { useDraft } from "../lib/form.js";
import { day, html } from "../lib/format.js";
import { Marks } from "../lib/hits.js";
import { List } from "../lib/list.js";
import { entityTarget, go, href, placeTarget } from "../lib/route.js";
import { Answer, Badge, Notes, Private, Prose, Section, Tabs, useTab } from "../lib/ui.js";
import { Addition, Correction, correctionOf } from "./entity_form.js";
import { History } from "./entity_history.js";
import { Insight } from "./insight.js";
import { Told } from "../lib/mentions.js";
import { Confirmed, Tending } from "./tending.js";

export function NewEntity() {
  return html`<h2>Add knowledge</h2><${Addition} />`;
}

export function EntityDetails({ name, id, when }) {
  const asked = id.startsWith("entity:") ? name : id;
  const shown = useQuery("show", { name: asked, ...when });
  // What was typed can still be copied, though its entity has gone.
  const isOrphaned = useDraft(correctionOf(id)) && shown.error;
  return html`<${Answer} of=${shown}>
      ${({ entity }) => html`<${Entity} id=${id} entity=${entity} when=${when} />`}<//>
    ${isOrphaned && html`<${Correction} id=${id} />`}`;
}

/** A lesson or rule has no entity, and so no writes, until somebody tends it. */
const isDrawn = (entity) => Boolean(entity.fields.id) && !entity.fields.stands_for;

function sharedPart(entity) {
  const lists = ["observations", "tags", "about", "relations", "fields"];
  if (entity.private) return null;
  return lists.some((list) => entity[`private_${list}`].length) ? "partly" : "wholly";
}

/** Of a private entity, the heading says it once. */
function isHidden(entity, list, item) {
  const same = (one) => JSON.stringify(one) === JSON.stringify(item);
  return !entity.private && entity[`private_${list}`].some(same);
}

function Entity({ id, entity, when }) {
  const tabs = [
    "Details",
    entity.fields.insight && "Insight",
    !isDrawn(entity) && "History",
  ].filter(Boolean);
  const [tab, setTab] = useTab(tabs);
  const tending = html`<${Tending} id=${id} shared=${sharedPart(entity)}
    confirmed=${Boolean(entity.confirmed) && !entity.stale} onDismissed=${() => go({ node: null })} />`;
  return html`<${Traits} entity=${entity} />
    <h2><${Prose} text=${entity.name} /></h2>
    ${!when.as_of && tending}
    <${Tabs} names=${tabs} chosen=${tab} onChoose=${setTab} />
    ${tab === "Details" && html`<${Facts} entity=${entity} />`}
    ${tab === "Insight" && html`<${Private} when=${isHidden(entity, "fields", "insight")} /><${Insight} entity=${entity} />`}
    ${tab === "History" && html`<${History} name=${entity.name} when=${when} />`}`;
}

function Traits({ entity }) {
  const { significance, superseded_by, stale } = entity;
  const isPrivate = isDrawn(entity) ? entity.private_evidence.length > 0 : entity.private;
  return html`<p class="row wrap">
    <${Label} tone="entity" text=${entity.type} isPrivate=${isHidden(entity, "fields", "type")} />
    ${significance && html`<${Label} text="significance ${significance}" isPrivate=${isHidden(entity, "fields", "significance")} />`}
    ${!entity.private && html`<${Badge}>shared<//>`}
    <${Marks} hit=${{ superseded_by, stale, private: isPrivate }} />
    <${Confirmed} when=${entity.confirmed} /> <small>${day(entity.updated)}</small></p>`;
}

function Label({ text, isPrivate, tone }) {
  return html`<${Badge} tone=${isPrivate ? "private" : tone}>${text}${isPrivate && " (private)"}<//>`;
}

export function Observations({ entity }) {
  return html`<${List} name="observations" items=${entity.observations} page=${30} style="observations">
    ${(text) => html`<${Told} text=${text} of=${entity} chars=${1000} />
      <${Private} when=${isHidden(entity, "observations", text)} />`}<//>`;
}

function Facts({ entity }) {
  const list = (
    title,
    field,
    draw,
  ) => html`<${Section} title=${title} count=${entity[field].length}>
    <${List} name="entity.${field}" items=${entity[field]} page=${20}>
      ${(item) => html`${draw(item)}<${Private} when=${isHidden(entity, field, item)} />`}<//><//>`;
  return html`<${Notes} notes=${entity.stale_because} />
    <${Observations} entity=${entity} />
    <p class="row wrap">${entity.tags.map((tag) => html`<${Label} text=${tag} isPrivate=${isHidden(entity, "tags", tag)} />`)}</p>
    ${list("About", "about", (place) => html`<a href=${href(placeTarget(place))}>${place}</a>`)}
    ${list("Relations", "relations", (tie) => html`<${Relation} ...${tie} own=${entity.name} />`)}
    ${list("Evidence", "evidence", (item) => html`<${Evidence} item=${item} />`)}`;
}

function Relation({ from, to, type, own }) {
  const words = type.replaceAll("_", " ");
  const [other, arrow] = from === own ? [to, `${words} →`] : [from, `← ${words}`];
  return html`<small>${arrow}</small> <a href=${href(entityTarget(other))}>${other}</a>`;
}

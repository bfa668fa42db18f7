// One entity: what it says, why to believe it, and who wrote it.
import { useState } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { go, href } from "../lib/route.js";
import {
  Answer,
  Badge,
  day,
  Evidence,
  Failure,
  html,
  minute,
  Notes,
  person,
  Prose,
  Section,
  Tabs,
  useWriter,
} from "../lib/ui.js";
import { EntityForm } from "./entity_form.js";
import { Insight } from "./insight.js";

export function EntityDetails({ name, id, when }) {
  const asked = id.startsWith("lesson:") ? id : name;
  const shown = useQuery("show", { name: asked, ...when });
  const [tab, setTab] = useState("Details");
  const [isEditing, setEditing] = useState(false);
  return html`<${Answer} of=${shown}>${({ entity }) => {
    const tabs = [
      "Details",
      entity.fields.insight && "Insight",
      asked === name && "History",
    ].filter(Boolean);
    return html`<p class="row wrap"><${Badge} tone="entity">${entity.type}<//>
        ${entity.significance && html`<${Badge}>significance ${entity.significance}<//>`}
        <${Badge}>${entity.private ? "private" : "shared"}<//>
        ${entity.stale && html`<${Badge} tone="fair">stale<//>`} <small>${day(entity.updated)}</small></p>
      <h2><${Prose} text=${entity.name} /></h2>
      ${
        isEditing
          ? html`<${EntityForm} entity=${entity} onDone=${() => setEditing(false)} />`
          : html`
        ${!when.as_of && html`<${Actions} name=${asked} entity=${entity} onEdit=${asked === name && (() => setEditing(true))} />`}
        <${Tabs} names=${tabs} chosen=${tab} onChoose=${setTab} />
        ${tab === "Details" && html`<${Facts} entity=${entity} />`}
        ${tab === "Insight" && html`<${Insight} name=${entity.name} text=${String(entity.fields.insight)} />`}
        ${tab === "History" && html`<${History} name=${name} when=${when} />`}`
      }`;
  }}<//>`;
}

function Actions({ name, entity, onEdit }) {
  const [written, write] = useWriter();
  const [isSure, setSure] = useState(false);
  const forget = async () => (await write(["forget", { name }])) && go({ node: null });
  return html`<div class="row wrap">${
    isSure
      ? html`
      <span>Forget it${entity.private ? "" : ", for the whole team"}?</span>
      <button class="danger" onClick=${forget}>Yes, forget</button><button onClick=${() => setSure(false)}>Keep</button>`
      : html`
      ${onEdit && html`<button onClick=${onEdit}>Correct</button>`}
      ${onEdit && entity.private && html`<button onClick=${() => write(["share", { name }])}>Share</button>`}
      <button onClick=${() => setSure(true)}>Forget</button>`
  }</div>
    ${written.error && html`<${Failure} error=${written.error} />`}
    <${Notes} notes=${written.reply?.file && [`Commit \`${written.reply.file}\` to share it.`]} />`;
}

function Facts({ entity }) {
  const place = (text) => ({
    node: `${/:\D/.test(text) ? "symbol" : "file"}:${text.replace(/:\d+$/, "")}`,
    lines: null,
  });
  const list = (title, items, show) => html`<${Section} title=${title} count=${items.length}>
    <ul class="plain">${items.map((item) => html`<li>${show(item)}</li>`)}</ul><//>`;
  return html`<${Notes} notes=${entity.stale_because} />
    <ul class="observations">${entity.observations.map((text) => html`<li><${Prose} text=${text} /></li>`)}</ul>
    <p class="row wrap">${entity.tags.map((tag) => html`<${Badge}>${tag}<//>`)}</p>
    ${list("About", entity.about, (text) => html`<a href=${href(place(text))}>${text}</a>`)}
    ${list("Relations", entity.relations, ({ from, to, type }) => {
      const other = from === entity.name ? to : from;
      return html`<small>${from === entity.name ? `${type.replaceAll("_", " ")} →` : `← ${type.replaceAll("_", " ")}`}</small>${" "}
        <a href=${href({ node: `entity:${other.toLowerCase()}` })}>${other}</a>`;
    })}
    ${list("Evidence", entity.evidence, (item) => html`<${Evidence} item=${item} />`)}`;
}

function History({ name, when }) {
  const history = useQuery("history", { name, limit: 200, ...when });
  const said = (value) => (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 240);
  return html`<${Answer} of=${history}>${({ writes }) => {
    const edits = Object.values(
      Object.groupBy(writes.toReversed(), (write) => `at ${write.position}`),
    );
    return edits.map(
      (edit) => html`<${Section} title="${minute(edit[0].time)} · ${person(edit[0].author)}">
      <ul class="plain">${edit
        .filter((write) => write.field !== "anchor")
        .map(
          (write) => html`<li class=${write.won ? "" : "lost"}>
        <small>${write.field}</small> ${write.value === null ? `removed ${said(write.removed ?? "")}` : said(write.value)}
        ${!write.won && html` <${Badge}>superseded<//>`}</li>`,
        )}</ul><//>`,
    );
  }}<//>`;
}

// One entity: what it says, why to believe it, and who wrote it.
import { useEffect, useState } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { update, useStore } from "../lib/store.js";
import { go, href } from "../lib/route.js";
import { day, html, minute, person } from "../lib/format.js";
import { Evidence } from "../lib/hits.js";
import { Answer, Badge, Failure, Notes, Private, Prose, Section, Tabs } from "../lib/ui.js";
import { useWriter, WriteButton } from "../lib/writing.js";
import { EntityForm } from "./entity_form.js";
import { Insight } from "./insight.js";

export function NewEntity() {
  const done = (reply) => {
    update({ written: reply });
    go({ node: reply && `entity:${reply.entity.name.toLowerCase()}` });
  };
  return html`<h2>Add knowledge</h2><${EntityForm} onDone=${done} />`;
}

export function EntityDetails({ name, id, when }) {
  const asked = id.startsWith("entity:") ? name : id;
  const shown = useQuery("show", { name: asked, ...when });
  const [tab, setTab] = useState("Details");
  const [isEditing, setEditing] = useState(false);
  const reply = useStore("written");
  useEffect(() => () => update({ written: null }), []);
  const corrected = (reply) => (update({ written: reply }), setEditing(false));
  return html`<${Answer} of=${shown}>${({ entity }) => {
    const tabs = [
      "Details",
      entity.fields.insight && "Insight",
      asked === name && "History",
    ].filter(Boolean);
    const isHidden = (field) => !entity.private && entity.private_fields.includes(field);
    return html`<p class="row wrap"><${Label} tone="entity" text=${entity.type} isPrivate=${isHidden("type")} />
        ${entity.significance && html`<${Label} text="significance ${entity.significance}" isPrivate=${isHidden("significance")} />`}
        ${entity.private ? html`<${Private} when />` : html`<${Badge}>shared<//>`}
        ${entity.superseded_by && html`<${Badge} tone="bad">superseded by ${entity.superseded_by}<//>`}
        ${entity.stale && html`<${Badge} tone="fair">stale<//>`} <small>${day(entity.updated)}</small></p>
      <h2><${Prose} text=${entity.name} /></h2>
      ${
        isEditing
          ? html`<${EntityForm} entity=${entity} onDone=${corrected} />`
          : html`
        ${!when.as_of && html`<${Actions} name=${asked} entity=${entity} onEdit=${asked === name && (() => setEditing(true))} />`}
        <${Notes} notes=${reply && [...(reply.file ? [`Commit \`${reply.file}\` to share it.`] : []), ...reply.notes]} />
        <${Tabs} names=${tabs} chosen=${tab} onChoose=${setTab} />
        ${tab === "Details" && html`<${Facts} entity=${entity} />`}
        ${tab === "Insight" && html`<${Private} when=${isHidden("insight")} /><${Insight} name=${entity.name} text=${String(entity.fields.insight)} />`}
        ${tab === "History" && html`<${History} name=${name} when=${when} />`}`
      }`;
  }}<//>`;
}

function Actions({ name, entity, onEdit }) {
  const [written, write] = useWriter();
  const [isSure, setSure] = useState(false);
  const forget = async () => (await write("forget", { name })) && go({ node: null });
  const share = async () => update({ written: await write("share", { name }) });
  return html`<div class="row wrap">${
    isSure
      ? html`
      <span>Forget it${entity.private ? "?" : ", for the whole team? They lose it once you commit the change file."}</span>
      <${WriteButton} class="danger" disabled=${written.busy} onClick=${forget}>Yes, forget<//>
      <button onClick=${() => setSure(false)}>Keep</button>`
      : html`
      ${onEdit && html`<button onClick=${onEdit}>Correct</button>`}
      ${entity.private && html`<${WriteButton} disabled=${written.busy} onClick=${share}>Share<//>`}
      <button onClick=${() => setSure(true)}>Forget</button>`
  }</div>
    ${written.error && html`<${Failure} error=${written.error} />`}`;
}

function Facts({ entity }) {
  const place = (text) => ({
    node: `${/:\D/.test(text) ? "symbol" : "file"}:${text.replace(/:\d+$/, "")}`,
    lines: null,
  });
  // Of a private entity, the heading says it once.
  const isHidden = (field, item) =>
    !entity.private &&
    entity[`private_${field}`].some((one) => JSON.stringify(one) === JSON.stringify(item));
  const items = (field, show) =>
    entity[field].map(
      (item) => html`<li>${show(item)}<${Private} when=${isHidden(field, item)} /></li>`,
    );
  const list = (title, field, show) => html`<${Section} title=${title} count=${entity[field].length}>
    <ul class="plain">${items(field, show)}</ul><//>`;
  return html`<${Notes} notes=${entity.stale_because} />
    <ul class="observations">${items("observations", (text) => html`<${Prose} text=${text} />`)}</ul>
    <p class="row wrap">${entity.tags.map((tag) => html`<${Label} text=${tag} isPrivate=${isHidden("tags", tag)} />`)}</p>
    ${list("About", "about", (text) => html`<a href=${href(place(text))}>${text}</a>`)}
    ${list("Relations", "relations", ({ from, to, type }) => {
      const other = from === entity.name ? to : from;
      return html`<small>${from === entity.name ? `${type.replaceAll("_", " ")} →` : `← ${type.replaceAll("_", " ")}`}</small>${" "}
        <a href=${href({ node: `entity:${other.toLowerCase()}` })}>${other}</a>`;
    })}
    ${list("Evidence", "evidence", (item) => html`<${Evidence} item=${item} />`)}`;
}

function Label({ text, isPrivate, tone }) {
  return html`<${Badge} tone=${isPrivate ? "private" : tone}>${text}${isPrivate && " (private)"}<//>`;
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
        <${Private} when=${write.visibility === "private"} />
        ${!write.won && html` <${Badge}>superseded<//>`}</li>`,
        )}</ul><//>`,
    );
  }}<//>`;
}

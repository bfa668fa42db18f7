// The project at a glance, and a way by lists to all that the graph shows.
import { asHit, Groups } from "../details/group.js";
import { html, number } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { List } from "../lib/list.js";
import { go, href, target } from "../lib/route.js";
import { Long, Prose, Section } from "../lib/ui.js";

const FIGURES = {
  files: ["file", "files"],
  commits: ["commit", "commits"],
  sessions: ["chat", "chats"],
  entities: ["entity", "entities"],
};

export function Overview({ status, guide, nodes }) {
  return html`<h2>Overview</h2>
    ${guide?.overview && html`<p><${Long} text=${guide.overview} /></p>`}
    ${status && html`<${Figures} counts=${status.counts} />`}
    <div class="row">
      ${guide?.tour.length > 0 && html`<button class="primary" onClick=${() => go({ tour: 1 })}>Take the tour</button>`}
      <button onClick=${() => go({ node: "new:" })}>Add knowledge</button>
    </div>
    <${Problems} problems=${status?.problems.filter((problem) => !problem.notice) ?? []} />
    ${nodes && html`<${Contents} nodes=${nodes} />`}`;
}

function Figures({ counts }) {
  return html`<dl class="figures">${Object.entries(FIGURES).map(
    ([key, [one, many]]) =>
      html`<div><dd>${number(counts[key])}</dd><dt>${counts[key] === 1 ? one : many}</dt></div>`,
  )}</dl>`;
}

function Problems({ problems }) {
  return html`<${Section} title="Problems" count=${problems.length}><${List} name="problems" items=${problems} page=${3}>
    ${({ path, message }) => html`<p class="notice bad">
      ${path && html`<a href=${href(target({ path }))}>${path}</a>: `}<${Prose} text=${message} /></p>`}<//><//>`;
}

function Contents({ nodes }) {
  const ofKind = (kind) => nodes.filter((node) => node.kind === kind);
  const key = ofKind("entity").filter((node) => !node.parent);
  const commits = nodes.find((node) => node.id === "group:commits");
  return html`<${Section} title="Key knowledge">
      <${Hits} name="key" hits=${key.map(asHit)} page=${5} brief />
      ${!key.length && html`<p class="muted">None yet. <a href=${href({ view: "workflow" })}>The analysis</a> draws it from commits and chats that give reasons.</p>`}<//>
    ${commits && html`<${RecentCommits} group=${commits} commits=${ofKind("commit")} />`}
    <${Groups} title="Layers" name="layers" groups=${ofKind("layer")} />
    <${Groups} title="Also in the graph" name="groups" groups=${ofKind("group")} />`;
}

function RecentCommits({ group, commits }) {
  const newest = commits.slice(0, 4);
  return html`<${Section} title="Recent commits"><${Hits} name="recent" hits=${newest.map(asHit)} brief />
    ${group.size > newest.length && html`<a href=${href({ node: group.id })}>Show the newest ${number(group.size)}</a>`}<//>`;
}

// The first view: the graph, beside an overview, a search's results or the tour.
import { Stage, nodeOf } from "../graph/stage.js";
import { useQuery } from "../lib/api.js";
import { go, href, useRoute } from "../lib/route.js";
import { html, number } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { Prose, Section } from "../lib/ui.js";
import { Results, useFound } from "./results.js";

export function Explore({ status }) {
  const route = useRoute();
  const tour = Number(route.get("tour"));
  const found = useFound();
  const { query } = found;
  const guide = useQuery("onboard", status ? {} : null);
  const step = guide.data?.tour[tour - 1];
  const ids = query
    ? found.hits.filter((hit) => !hit.isElsewhere).map(nodeOf)
    : (step?.paths ?? []).map((path) => `file:${path}`);
  const marks = new Map(ids.filter(Boolean).map((id) => [id, "match"]));
  return html`<${Stage} marks=${marks} framed=${step && !query ? ids : []}>${(nodes) => {
    if (query) return html`<${Results} found=${found} status=${status} />`;
    if (step) return html`<${Tour} step=${step} number=${tour} total=${guide.data.tour.length} />`;
    return html`<${Overview} status=${status} guide=${guide.data} nodes=${nodes} />`;
  }}<//>`;
}

function Tour({ step, number: at, total }) {
  return html`<p class="muted">Tour, step ${at} of ${total}</p>
    <h2>${step.title}</h2>
    <p><${Prose} text=${step.description} /></p>
    <div class="row">
      <button disabled=${at === 1} onClick=${() => go({ tour: at - 1 })}>Back</button>
      ${at < total && html`<button class="primary" onClick=${() => go({ tour: at + 1 })}>Next</button>`}
      <button class="quiet" onClick=${() => go({ tour: null })}>End the tour</button>
    </div>
    <${Section} title="Read"><ul class="plain">${step.paths.map(
      (path) => html`<li><a href=${href({ node: `file:${path}` })}>${path}</a></li>`,
    )}</ul><//>`;
}

function Overview({ status, guide, nodes }) {
  const counts = status?.counts;
  const asHit = (node) => ({ ...node, title: node.label, commit: node.id.replace("commit:", "") });
  const key = nodes.filter((node) => node.kind === "entity" && !node.parent).slice(0, 5);
  const commits = nodes.filter((node) => node.kind === "commit").slice(0, 4);
  const layers = nodes.filter((node) => node.kind === "layer");
  const problems = status?.problems.filter((problem) => !problem.notice) ?? [];
  return html`<h2>Overview</h2>
    ${guide?.overview && html`<p class="clamp"><${Prose} text=${guide.overview} /></p>`}
    ${
      counts &&
      html`<dl class="figures">${[
        ["files", counts.files],
        ["commits", counts.commits],
        ["chats", counts.sessions],
        ["entities", counts.entities],
      ].map(([name, count]) => html`<div><dd>${number(count)}</dd><dt>${name}</dt></div>`)}</dl>`
    }
    <div class="row">
      ${guide?.tour.length > 0 && html`<button class="primary" onClick=${() => go({ tour: 1 })}>Take the tour</button>`}
      <button onClick=${() => go({ node: "new:" })}>Add knowledge</button>
    </div>
    ${problems.slice(0, 3).map((one) => html`<p class="notice bad">${one.path}: ${one.message}</p>`)}
    <${Section} title="Key knowledge">${
      key.length
        ? html`<${Hits} name="explore1" hits=${key.map(asHit)} brief />`
        : html`<p class="muted">
      None yet. <a href=${href({ view: "workflow" })}>Run the analysis</a> to draw it from history.</p>`
    }<//>
    ${commits.length > 0 && html`<${Section} title="Recent commits"><${Hits} name="explore2" hits=${commits.map(asHit)} brief /><//>`}
    <${Section} title="Layers" count=${layers.length}><ul class="plain">${layers.map(
      (layer) => html`<li class="row">
      <a class="grow" href=${href({ node: layer.id, open: layer.id })}>${layer.label}</a><small>${number(layer.size ?? 1)}</small></li>`,
    )}</ul><//>`;
}

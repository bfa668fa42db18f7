// The first view: the graph, beside an overview, a search's results or the tour.
import { Stage, nodeOf } from "../graph/stage.js";
import { useQuery } from "../lib/api.js";
import { go, href, target, useRoute } from "../lib/route.js";
import { html } from "../lib/format.js";
import { List } from "../lib/list.js";
import { Prose, Section } from "../lib/ui.js";
import { Overview } from "./overview.js";
import { Results, useFound } from "./results.js";

export function Explore({ status }) {
  const route = useRoute();
  const tour = Number(route.get("tour"));
  const found = useFound();
  const { query } = found;
  const guide = useQuery("onboard", tour || !(query || route.has("node")) ? {} : null);
  const step = guide.data?.tour[tour - 1];
  const ids = query
    ? found.hits.filter((hit) => !hit.isElsewhere).map(nodeOf)
    : (step?.paths ?? []).map((path) => `file:${path}`);
  const marks = new Map(ids.filter(Boolean).map((id) => [id, "match"]));
  return html`<${Stage} marks=${marks} framed=${step && !query ? ids : []}>${(_, graph) => {
    if (query) return html`<${Results} found=${found} status=${status} />`;
    if (step) return html`<${Tour} step=${step} number=${tour} total=${guide.data.tour.length} />`;
    return html`<${Overview} status=${status} guide=${guide.data} nodes=${graph.data?.nodes} />`;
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
    <${Section} title="Read"><${List} name="read" items=${step.paths}>
      ${(path) => html`<a href=${href(target({ path }))}>${path}</a>`}<//><//>`;
}

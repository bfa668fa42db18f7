// What a change touches, on the graph.
import { Stage } from "../graph/stage.js";
import { useQuery } from "../lib/api.js";
import { go, useRoute } from "../lib/route.js";
import { html } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { Answer, Badge, Empty, Notes, Prose, Section } from "../lib/ui.js";

const LEGEND = [
  ["bad", "Changed"],
  ["fair", "May be affected"],
  ["good", "Tests to run"],
];
const RISKS = { low: "good", medium: "fair", high: "bad" };

export function Impact() {
  const route = useRoute();
  const [paths, base] = [route.getAll("path"), route.get("base")];
  const impact = useQuery(
    "impact",
    { paths, base, staged: route.has("staged"), limit: 12 },
    { keep: true },
  );
  const { changed = [], results = [], tests = [] } = impact.data ?? {};
  const marks = new Map();
  for (const [hits, tone] of [
    [changed, "bad"],
    [tests, "good"],
    [results, "fair"],
  ]) {
    for (const { path } of hits) if (!marks.has(`file:${path}`)) marks.set(`file:${path}`, tone);
  }
  const ask = (event) => {
    event.preventDefault();
    const form = new FormData(event.target);
    go({ base: form.get("base").trim(), staged: form.get("staged"), path: null });
  };
  return html`<${Stage} marks=${marks} legend=${LEGEND}>${() => html`
    <h2>Impact of ${paths.join(", ") || (base ? `changes since ${base}` : "your uncommitted change")}</h2>
    <form class="row" onSubmit=${ask}>
      <input class="grow" name="base" aria-label="Base revision" placeholder="Since a revision" defaultValue=${base ?? ""} />
      <label><input type="checkbox" name="staged" defaultChecked=${route.has("staged")} /> Staged</label>
      <button>Show</button>
    </form>
    <${Answer} of=${impact}>${(data) =>
      changed.length
        ? html`<${Radius} impact=${data} />`
        : html`
      <${Empty} title="Nothing has changed">Edit a file, and what it may break appears here.
        Or see <a href="#view=impact&base=HEAD~1">the last commit's impact</a>.<//>`}<//>`}<//>`;
}

function Radius({ impact }) {
  const tests = new Set(impact.tests.map((hit) => hit.path));
  const affected = impact.results.filter((hit) => !tests.has(hit.path));
  const list = (title, hits, brief) =>
    html`<${Section} title=${title} count=${hits.length}><${Hits} name="impact" hits=${hits} page=${6} brief=${brief} /><//>`;
  return html`<p><${Badge} tone=${RISKS[impact.risk]}>${impact.risk} risk<//>${" "}
      <${Prose} text=${impact.risk_reasons.join(" ")} /></p>
    <${Notes} notes=${impact.notes} />
    <${Section} title="Not understood" count=${impact.unread.length}><ul>
      ${impact.unread.map(({ path, message }) => html`<li><code>${path}</code>: ${message}</li>`)}</ul><//>
    ${list("Changed", impact.changed, true)} ${list("May be affected", affected)}
    ${list("Tests to run", impact.tests)} ${list("Knowledge about it", impact.knowledge, true)}`;
}

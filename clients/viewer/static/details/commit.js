// A commit.
import { useQuery } from "../lib/api.js";
import { day, html } from "../lib/format.js";
import { href } from "../lib/route.js";
import { Answer, Prose, Section } from "../lib/ui.js";

export function CommitDetails({ name, id, graph }) {
  const found = useQuery("search", { query: name, kind: ["commit"], limit: 1 });
  const files = graph?.edges.filter((edge) => edge.source === id).map((edge) => edge.target) ?? [];
  return html`<${Answer} of=${found}>${({ results: [hit] }) =>
    hit?.id !== id
      ? html`<p>No branch or tag reaches this commit.</p>`
      : html`
    <p class="muted">Commit <code>${name.slice(0, 10)}</code></p>
    <h2>${hit.title}</h2>
    <p class="muted">${hit.author} · ${day(hit.time)}</p>
    <p><${Prose} text=${hit.snippet.replace(`${hit.title} — `, "")} /></p>
    <a href=${href({ view: "time", t: name, since: `${name}^`, node: null })}>See the graph as it then was</a>
    <${Section} title="Changed files on show" count=${files.length}><ul class="plain">${files.map(
      (file) => html`<li><a href=${href({ node: file })}>${file.replace("file:", "")}</a></li>`,
    )}</ul><//>`}<//>`;
}

// A layer or another group of the graph, and all that it holds.
import { useQuery } from "../lib/api.js";
import { counted, html } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { href } from "../lib/route.js";
import { Prose, Section } from "../lib/ui.js";

export function GroupDetails({ id, graph, when }) {
  const group = graph?.nodes.find((node) => node.id === id);
  const layer = useQuery("onboard", group?.kind === "layer" ? when : null).data?.layers.find(
    (one) => one.name === group.label,
  );
  if (!group) return html`<p class="muted">${graph ? "This is not in the graph." : "Loading…"}</p>`;
  const hits = graph.nodes
    .filter((node) => node.parent === id)
    .slice(0, 200)
    .map((node) => ({
      ...node,
      title: node.kind === "file" ? node.path : node.label,
      commit: node.id.replace("commit:", ""),
    }));
  return html`<p class="muted">${group.kind === "layer" ? `Layer of ${counted(group.size ?? 1, "file")}` : counted(group.size ?? 1, "item")}</p>
    <h2>${group.label}</h2>
    ${
      layer &&
      html`<p><${Prose} text=${layer.description} /></p>
      <${Section} title="Depends on" count=${layer.depends_on.length}><ul class="plain">${layer.depends_on.map(
        (name) => html`<li><a href=${href({ node: `layer:${name}` })}>${name}</a></li>`,
      )}</ul><//>`
    }
    <${Section} title=${group.kind === "layer" ? "Files, the most used first" : "Holds"}><${Hits} name="panel" hits=${hits} brief /><//>`;
}

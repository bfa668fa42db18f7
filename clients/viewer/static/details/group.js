// A layer or another group of the graph: all that it holds, and the arrows to and from it.
import { useQuery } from "../lib/api.js";
import { counted, html, number } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { List } from "../lib/list.js";
import { go, href } from "../lib/route.js";
import { Prose, Section } from "../lib/ui.js";

const MOST_LAYERS = 100;

/** A node of the graph, as a list shows it. */
export function asHit(node) {
  const commit = node.kind === "commit" ? node.id.replace("commit:", "") : undefined;
  return { ...node, title: node.kind === "file" ? node.path : node.label, commit };
}

export function Groups({ title, name, groups }) {
  return html`<${Section} title=${title} count=${groups.length}><${List} name=${name} items=${groups} page=${30}>
    ${(
      group,
    ) => html`<span class="row"><a class="grow" href=${href({ node: group.id, lines: null })}>${group.label}</a>
      <small>${counted(group.size ?? 1, group.kind === "layer" ? "file" : "item")}</small></span>`}<//><//>`;
}

export function GroupDetails({ id, graph, when }) {
  const group = graph?.nodes.find((node) => node.id === id);
  if (!group) return html`<p class="muted">${graph ? "This is not in the graph." : "Loading…"}</p>`;
  const isLayer = group.kind === "layer";
  const size = group.size ?? 1;
  const members = graph.nodes.filter((node) => node.parent === id).map(asHit);
  return html`<p class="muted">${isLayer ? `Layer of ${counted(size, "file")}` : counted(size, "item")}</p>
    <h2>${group.label}</h2>
    ${isLayer && html`<${Layer} layer=${group} graph=${graph} when=${when} />`}
    <${Section} title=${isLayer ? "Files, the most used first" : "Holds"} count=${size}>
      <${Hits} name="members" hits=${members} page=${25} brief />
      ${
        group.hidden > 0 &&
        html`<p class="muted">${number(group.hidden)} more are not in the graph.${" "}
        <button class="link" onClick=${() => go({ all: 1, open: [] })}>Bring them in</button></p>`
      }
      ${
        group.type === "commit" &&
        html`<p class="muted">These are the newest, without merges.${" "}
        <a href=${href({ view: "time", node: null })}>Time has them all</a></p>`
      }<//>`;
}

function Layer({ layer, graph, when }) {
  const guide = useQuery("onboard", { ...when, limit: MOST_LAYERS }).data;
  const description = guide?.layers.find((one) => one.name === layer.label)?.description;
  const ends = (type, near, far) =>
    graph.edges
      .filter((edge) => edge.type === type && edge[near] === layer.id)
      .map((edge) => graph.nodes.find((node) => node.id === edge[far]));
  const knowledge = ends("about", "target", "source").map(asHit);
  return html`${description && html`<p><${Prose} text=${description} /></p>`}
    <${Groups} title="Depends most on" name="uses" groups=${ends("depends on", "source", "target")} />
    <${Groups} title="Those that depend most on it" name="users" groups=${ends("depends on", "target", "source")} />
    <${Section} title="Key knowledge" count=${knowledge.length}><${Hits} name="about" hits=${knowledge} brief /><//>`;
}

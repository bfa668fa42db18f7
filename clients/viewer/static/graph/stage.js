// The graph with its controls, and beside it a view's own panel or the details of what is chosen.
import { useMemo } from "../libraries.min.js";
import { Details } from "../details/panel.js";
import { useQuery } from "../lib/api.js";
import { go, moment, useRoute } from "../lib/route.js";
import { counted, html } from "../lib/format.js";
import { Empty, Failure } from "../lib/ui.js";
import { isGroup } from "./backdrop.js";
import { addressOf, Canvas, picture } from "./canvas.js";
import { filtered, Filters, Legend } from "./filters.js";

const NO_MARKS = new Map();

/** The node that stands for a hit. */
export function nodeOf(hit) {
  if (hit.session) return `session:${hit.session}`;
  return hit.kind === "entity" || hit.kind === "commit" ? hit.id : hit.path && `file:${hit.path}`;
}

/**
 * `children` is called with the graph's nodes and its query. `framed` are the nodes to move to, and `since` marks
 * what has changed.
 */
export function Stage({
  marks: given = NO_MARKS,
  since,
  legend = [],
  framed = [],
  footer,
  children,
}) {
  const route = useRoute();
  const [selected, everything, open] = [route.get("node"), route.has("all"), route.getAll("open")];
  const reveal = [...given.keys(), selected].filter(Boolean);
  // A group's panel lists all of it.
  const expand = /^(layer|group):/.test(selected) ? [...new Set([...open, selected])] : open;
  const graph = useQuery(
    "graph",
    { expand, reveal: everything ? [] : reveal, everything, since, ...moment(route) },
    { keep: true },
  );
  const filters = ["hide", "type", "layer", "significance"]
    .map((name) => route.getAll(name))
    .join("|");
  const all = graph.data?.nodes ?? [];
  const changed = all
    .filter((node) => node.change)
    .map((node) => [node.id, node.change === "added" ? "good" : "fair"]);
  const marks = new Map([...changed, ...given]);
  const shape = useMemo(() => JSON.stringify([all, graph.data?.edges]), [graph.data]);
  const nodes = useMemo(() => filtered(all, route), [shape, filters]);
  const node = all.find((one) => addressOf(one) === selected);
  const frame = graph.loading ? null : { ids: toFrame(node, all, framed), filters };
  return html`<main class="split">
    <div class="stage">
      <${Toolbar} graph=${graph} shown=${nodes.length} />
      <${Canvas} nodes=${nodes} edges=${graph.data?.edges} selected=${node?.id} marks=${marks} frame=${frame}>
        ${graph.error && html`<${Failure} error=${graph.error} />`}
        ${graph.data && !nodes.length && html`<${Blank} isFiltered=${all.length > 0} />`}
      <//>
      ${all.length > 0 && html`<${Legend} nodes=${all} route=${route} marks=${legend} />`}
      ${footer}
    </div>
    ${selected ? html`<${Details} key=${selected} id=${selected} graph=${graph.data} />` : html`<aside tabindex="0" aria-label="Panel">${children(all, graph)}</aside>`}
  </main>`;
}

/** What an entity or a commit is tied to lies all over the picture, so that is shown whole. */
function toFrame(node, all, framed) {
  if (!node) return all.filter((one) => framed.includes(one.id)).map((one) => one.parent);
  if (isGroup(node)) return [node.id];
  return ["file", "symbol"].includes(node.kind) ? [node.parent] : [];
}

function Blank({ isFiltered }) {
  if (isFiltered) return html`<${Empty} title="The filters hide everything">Switch one off.<//>`;
  return html`<${Empty} title="Nothing to draw yet">
    Commit a file, save a chat in <code>.specstory/history</code> or add knowledge, and it appears here.<//>`;
}

function Toolbar({ graph, shown }) {
  const route = useRoute();
  const all = graph.data?.nodes ?? [];
  return html`<div class="toolbar">
    <${Filters} nodes=${all} route=${route} />
    <span class="muted grow" id="shown" role="status">
      ${graph.loading ? "Loading…" : counted(shown, "node")}${graph.data?.truncated && ", the most it shows"}</span>
    ${all.length > 0 && html`<${Zoom} isWhole=${route.has("all")} isOpen=${route.has("open")} />`}
  </div>`;
}

function Zoom({ isWhole, isOpen }) {
  return html`<span class="row">
    ${!isWhole && html`<button onClick=${() => go({ all: 1, open: [] })}>Expand all</button>`}
    ${(isWhole || isOpen) && html`<button onClick=${() => go({ all: null, open: [], node: null })}>Collapse</button>`}
    <button aria-label="Zoom in" onClick=${() => picture()?.zoom(1.6)}>+</button>
    <button aria-label="Zoom out" onClick=${() => picture()?.zoom(1 / 1.6)}>−</button>
    <button onClick=${() => picture()?.frame([])}>Fit</button></span>`;
}

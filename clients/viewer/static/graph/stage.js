// The graph with its controls, and beside it a view's own panel or the details of what is chosen.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "../libraries.min.js";
import { Details } from "../details/panel.js";
import { useQuery } from "../lib/api.js";
import { go, moment, useRoute } from "../lib/route.js";
import { useStore } from "../lib/store.js";
import { counted, html } from "../lib/format.js";
import { Empty, Failure } from "../lib/ui.js";
import { isGroup } from "./backdrop.js";
import { filtered, Filters, Legend } from "./filters.js";
import { Picture } from "./picture.js";

const NO_MARKS = new Map();

/** The node that stands for a hit. */
export function nodeOf(hit) {
  if (hit.session) return `session:${hit.session}`;
  return hit.kind === "entity" || hit.kind === "commit" ? hit.id : hit.path && `file:${hit.path}`;
}

const addressOf = (node) => (node.kind === "session" ? `chat:${node.path}` : node.id);

function choose(node) {
  const open = new URLSearchParams(location.hash.slice(1)).getAll("open");
  if (!node) return go({ node: null, lines: null });
  return go({
    node: addressOf(node),
    lines: null,
    open: node.hidden && !open.includes(node.id) ? [...open, node.id] : open,
  });
}

/**
 * `children` is called with the graph's nodes. `framed` are the nodes to move to, and `since` marks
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
  const graph = useQuery(
    "graph",
    { expand: open, reveal: everything ? [] : reveal, everything, since, ...moment(route) },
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
  const shape = useMemo(() => JSON.stringify([all, graph.data?.edges.length]), [graph.data]);
  const nodes = useMemo(() => filtered(all, route), [shape, filters]);
  const container = useRef();
  const picture = useRef();
  const [fault, setFault] = useState();
  const marked = JSON.stringify([...marks]);

  useLayoutEffect(() => {
    try {
      picture.current = container.current.picture = new Picture(container.current, choose);
    } catch {
      setFault({
        message:
          "This browser has WebGL switched off, so the graph cannot be drawn. The lists still work.",
      });
    }
    return () => picture.current?.close();
  }, []);
  useEffect(() => picture.current?.show(nodes, graph.data?.edges ?? []), [nodes]);
  const node = all.find((one) => addressOf(one) === selected);
  useEffect(
    () => picture.current?.emphasise(node?.id, marks),
    [node?.id, marked, useStore("dark")],
  );
  // What an entity or a commit is tied to lies all over the picture, so that is shown whole.
  const isCode = ["file", "symbol"].includes(node?.kind);
  const parents = all.filter((one) => framed.includes(one.id)).map((one) => one.parent);
  const frame = !node ? parents : isGroup(node) ? [selected] : isCode ? [node.parent] : [];
  useEffect(() => {
    if (!graph.loading) picture.current?.frame(frame);
  }, [frame.join(), graph.loading, filters]);

  const error = fault ?? graph.error;
  return html`<main class="split">
    <div class="stage">
      <div class="toolbar">
        <${Filters} nodes=${all} route=${route} />
        <span class="muted grow" id="shown" role="status">
          ${graph.loading ? "Loading…" : counted(nodes.length, "node")}${graph.data?.truncated && ", the most it shows"}</span>
        ${
          all.length > 0 &&
          html`
          ${!everything && html`<button onClick=${() => go({ all: 1, open: [] })}>Expand all</button>`}
          ${(everything || open.length > 0) && html`<button onClick=${() => go({ all: null, open: [], node: null })}>Collapse</button>`}
          <button aria-label="Zoom in" onClick=${() => picture.current?.zoom(1.6)}>+</button>
          <button aria-label="Zoom out" onClick=${() => picture.current?.zoom(1 / 1.6)}>−</button>
          <button onClick=${() => picture.current?.frame([])}>Fit</button>`
        }
      </div>
      <div class="picture">
        <div id="graph" ref=${container} tabindex="0" role="application"
          aria-label="The graph. Arrow keys move it, plus and minus zoom, and 0 fits it." />
        <div class="overlay">
          ${error && html`<${Failure} error=${error} />`}
          ${
            graph.data &&
            !all.length &&
            html`<${Empty} title="Nothing to draw yet">
            Commit a file, save a chat in <code>.specstory/history</code> or add knowledge, and it appears here.<//>`
          }
          ${all.length > 0 && !nodes.length && html`<${Empty} title="The filters hide everything">Switch one off.<//>`}
        </div>
      </div>
      ${all.length > 0 && html`<${Legend} nodes=${all} route=${route} marks=${legend} />`}
      ${footer}
    </div>
    ${selected ? html`<${Details} key=${selected} id=${selected} graph=${graph.data} />` : html`<aside>${children(all)}</aside>`}
  </main>`;
}

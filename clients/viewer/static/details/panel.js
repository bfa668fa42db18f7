// The panel that shows whatever is chosen.
import { useEffect, useRef } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { go, href, moment, useRoute } from "../lib/route.js";
import { counted, html } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { Prose, Section } from "../lib/ui.js";
import { ChatDetails } from "./chat.js";
import { CodeDetails } from "./code.js";
import { CommitDetails } from "./commit.js";
import { EntityDetails, NewEntity } from "./entity.js";

export function Details({ id, graph }) {
  const route = useRoute();
  const kind = id.split(":", 1)[0];
  const name = id.slice(kind.length + 1);
  const panel = useRef();
  useEffect(() => panel.current.focus({ preventScroll: true }), []);
  const shared = {
    name,
    id,
    graph,
    when: moment(route),
    lines: route.get("lines")?.split("-").map(Number),
  };
  const views = {
    entity: EntityDetails,
    lesson: EntityDetails,
    rule: EntityDetails,
    file: CodeDetails,
    symbol: CodeDetails,
    chat: ChatDetails,
    commit: CommitDetails,
    new: NewEntity,
  };
  const View = Object.hasOwn(views, kind) ? views[kind] : GroupDetails;
  return html`<aside class="details ${["file", "symbol", "chat"].includes(kind) ? "wide" : ""}" ref=${panel} tabindex="-1" aria-label="Details">
    <button class="quiet close" aria-label="Close" title="Esc" onClick=${() => go({ node: null, lines: null })}>✕</button>
    <${View} ...${shared} />
  </aside>`;
}

function GroupDetails({ id, graph, when }) {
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

// The panel that shows whatever is chosen.
import { useEffect, useRef } from "../libraries.min.js";
import { go, moment, useRoute } from "../lib/route.js";
import { html } from "../lib/format.js";
import { ChatDetails } from "./chat.js";
import { CodeDetails } from "./code.js";
import { CommitDetails } from "./commit.js";
import { EntityDetails, NewEntity } from "./entity.js";
import { GroupDetails } from "./group.js";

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
    decision: EntityDetails,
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

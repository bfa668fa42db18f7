// All that is remembered, newest first, to read and to tend.
import { useEffect, useRef } from "../libraries.min.js";
import { Details } from "../details/panel.js";
import { notesOf } from "../details/tending.js";
import { isIndexing } from "../lib/api.js";
import { counted, html, number } from "../lib/format.js";
import { ENDLESS, List, useListed } from "../lib/list.js";
import { go, href, useRoute } from "../lib/route.js";
import { update, useStore } from "../lib/store.js";
import { Answer, Empty, Notes } from "../lib/ui.js";
import { MemoryCard } from "./memory_card.js";
import { Filters, NO_FILTERS, wantedBy } from "./memory_filters.js";
import { markSeen, useLastVisit, useVisitKept } from "./memory_visit.js";

const PAGE = 20;
const SHOW = "memory.show";

export function Memory() {
  const route = useRoute();
  const node = route.get("node");
  const wanted = wantedBy(route);
  const isFiltered = Object.keys(wanted).length > 0;
  const visit = useLastVisit();
  const show = route.get(SHOW);
  const args = { ...wanted, [show === "new" ? "new_since" : "seen"]: visit.data?.seen };
  const listed = useListed("list", visit.data ? args : null, ["memory"], {
    page: PAGE,
    most: ENDLESS,
  });
  useVisitKept(isFiltered ? undefined : listed.data?.position);
  // It is settled once, so that what arrives later does not take away what is being read.
  useEffect(() => {
    if (show || !listed.data) return;
    go({ [SHOW]: listed.data.new && !isFiltered ? "new" : "all" }, { replace: true });
  }, [show, listed.data]);
  const answer = visit.error ? visit : show || !listed.data?.new ? listed : {};
  return html`<main class="split">
    <div class="page memory">
      <div class="row"><h2 class="grow">Memory</h2>
        <a href=${href({ node: "new:" })}>Add knowledge</a></div>
      <${Filters} />
      <${Dismissed} />
      <${Answer} of=${answer}>
        ${(data) => html`<${Remembered} ...${data} isFiltered=${isFiltered} onlyNew=${show === "new"} />`}<//>
    </div>
    ${node && html`<${Details} key=${node} id=${node} />`}
  </main>`;
}

function Remembered({ results, total, new: fresh, position, notes, pending, isFiltered, onlyNew }) {
  const seen = () => (markSeen(position), go({ [SHOW]: "all" }));
  const summary = onlyNew
    ? `${number(total)} new since your last visit`
    : `${counted(total, "item")}${fresh ? `, ${number(fresh)} of them new` : ""}`;
  return html`<div class="row wrap">
      <h3 class="grow" id="memory-total" aria-live="polite">${summary}</h3>
      ${onlyNew && html`<a href=${href({ [SHOW]: "all" })}>Show everything</a>`}
      ${!onlyNew && fresh > 0 && html`<a href=${href({ [SHOW]: "new" })}>Only what is new</a>`}
      ${fresh > 0 && !isFiltered && html`<button onClick=${seen}>Mark as seen</button>`}
      ${isFiltered && html`<a href=${href(NO_FILTERS)}>Clear filters</a>`}
    </div>
    <${Notes} notes=${notes} />
    ${!total && html`<${Nothing} isNarrowed=${isFiltered || onlyNew} pending=${pending} />`}
    <${List} name="memory" items=${results} total=${total} page=${PAGE} most=${ENDLESS}>
      ${(hit) => html`<${MemoryCard} hit=${hit} />`}<//>`;
}

function Nothing({ isNarrowed, pending }) {
  if (isIndexing(pending)) {
    return html`<${Empty} title="Nothing so far">Indexing is under way.<//>`;
  }
  if (isNarrowed) return html`<${Empty} title="Nothing matches">Widen the choice to see more.<//>`;
  return html`<${Empty} title="Nothing is remembered yet">Lessons and rules are drawn from this
    repository's chats and commits, and <code>loregraph add</code> records a decision.<//>`;
}

/** Its card has gone, so this says what became of it, and takes over the keyboard. */
function Dismissed() {
  const reply = useStore("written")?.reply;
  const notice = useRef();
  useEffect(() => void notice.current?.focus({ preventScroll: true }), [reply]);
  useEffect(() => () => update({ written: null }), []);
  if (!reply?.entity.forgotten) return null;
  return html`<div class="dismissed" role="status" tabindex="-1" ref=${notice}>
    <${Notes} notes=${[[`Dismissed “${reply.entity.name}”.`, ...notesOf(reply)].join(" ")]} /></div>`;
}

// A file, a folder or a symbol: its source, why it is so, and its ties to the rest.
import { useEffect, useLayoutEffect, useRef } from "../libraries.min.js";
import { refresh, useQuery } from "../lib/api.js";
import { counted, html, percent, person } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { useListed } from "../lib/list.js";
import { Places, Unread } from "../lib/places.js";
import { href, target } from "../lib/route.js";
import { Answer, Badge, Long, Notes, Section, Tabs, useTab } from "../lib/ui.js";
import { Gone } from "./gone.js";
import { Source, Why } from "./source.js";

const TIES = {
  children: "Holds",
  callers: "Called by",
  callees: "Calls",
  imported_by: "Imported by",
  imports: "Imports",
  bases: "Extends",
  subclasses: "Subclasses",
  tests: "Tests",
  changes_with: "Changes with",
};
const LISTS = [...Object.keys(TIES), "knowledge", "history", "unread"].map((key) => `code.${key}`);

export function CodeDetails({ name, when, lines }) {
  const explained = useListed("explain", { path: name, ...when }, LISTS);
  useEffect(() => {
    if (explained.data?.unfinished) refresh();
  }, [explained.data]);
  const node = explained.data?.node;
  const isFolder = node?.type === "folder";
  // A symbol's history takes time, so the source is asked for at once. `explain` may know better.
  const place = node ? node.id.slice(node.kind.length + 1) : name;
  const source = useQuery("source", isFolder ? null : { path: place, ...when });
  const tabs = isFolder ? ["Links", "History"] : ["Source", "Why", "Links", "History"];
  const [tab, choose] = useTab(tabs);
  const head = useRef();
  useLayoutEffect(() => head.current?.closest("aside").scrollTo(0, 0), [tab]);
  // `explain` takes a name loosely, and a namesake must not stand in for a file that is gone.
  const [named] = name.split(":", 1);
  const isMissing = node ? !isFolder && node.path !== named : explained.error && source.error;
  const fate = useQuery("fate", isMissing ? { path: named, ...when } : null);
  if (fate.loading) return html`<${Answer} of=${fate} />`;
  if (fate.data?.commit) return html`<${Gone} path=${named} ...${fate.data} />`;
  const path = node?.path ?? source.data?.path;
  const title = node?.title ?? source.data?.symbol?.name ?? path ?? name;
  const mayBeFolder = source.error && explained.loading;
  const pages = {
    Source: html`<${Answer} of=${mayBeFolder ? {} : source}>${(data) => html`<${Source} source=${data} lines=${lines} when=${when} />`}<//>`,
    Why: html`<${Why} name="code.why" target=${place} when=${when} />`,
    Links: html`<${Answer} of=${explained}>${(data) => html`<${Links} explained=${data} />`}<//>`,
    History: html`<${Answer} of=${explained}>${(data) => html`<${History} explained=${data} />`}<//>`,
  };
  return html`<p class="row wrap">
      <${Badge} tone="file">${node?.type ?? "code"}<//>
      ${path && path !== title && html`<a href=${href(target({ path }))}><small>${path}</small></a>`}
      ${node?.layer && html`<a href=${href({ node: `layer:${node.layer}`, lines: null })}><small>${node.layer}</small></a>`}
      <a href=${href({ view: "impact", path: place, base: null, staged: null, node: null, lines: null })}><small>What would a change break?</small></a></p>
    <div class="code-head" ref=${head}>
      <h2>${title}</h2>
      ${explained.data && html`<${Owners} owners=${explained.data.owners} />`}
      <${Tabs} names=${tabs} chosen=${tab} onChoose=${choose} />
    </div>
    ${node?.summary && html`<p class="muted"><${Long} text=${node.summary} chars=${160} /></p>`}
    ${node?.partly_parsed && html`<p class="notice">Part of this file could not be parsed, so some of its symbols and links may be missing.</p>`}
    ${pages[tab]}`;
}

function Owners({ owners }) {
  const each = owners.map((one) => `${person(one.name)} (${counted(one.commits, "commit")})`);
  const shares = owners.map((one) => `${person(one.name)} ${percent(one.share)}`).join(", ");
  return (
    owners.length > 0 &&
    html`<p class="owners" title=${shares}><small>Mostly by ${each.join(", ")}${owners.length > 1 && ", with recent commits weighing more"}</small></p>`
  );
}

function Links({ explained }) {
  const { node, notes, totals } = explained;
  const ties = node.kind === "symbol" ? { ...TIES, changes_with: "Its file changes with" } : TIES;
  const list = (key) => ({ name: `code.${key}`, hits: explained[key], total: totals[key] });
  const isAlone = [...Object.keys(ties), "knowledge", "unread"].every((key) => !totals[key]);
  return html`<${Notes} notes=${notes} />
    ${isAlone && html`<p class="muted">Nothing is known to be tied to it.</p>`}
    <${Section} title="Knowledge" count=${totals.knowledge}><${Hits} ...${list("knowledge")} /><//>
    ${Object.entries(ties).map(([key, title]) => html`<${Section} title=${title} count=${totals[key]}><${Places} ...${list(key)} /><//>`)}
    <${Unread} name="code.unread" title="Not understood, and may use it" answer=${explained} />`;
}

function History({ explained }) {
  const { history, notes, totals, unfinished } = explained;
  return html`<${Notes} notes=${notes} />
    ${!totals.history && !unfinished && html`<p class="muted">No commit has changed it.</p>`}
    <${Section} title=${unfinished ? "Commits read so far" : "Commits"} count=${totals.history}>
      <${Hits} name="code.history" hits=${history} total=${totals.history} brief /><//>`;
}

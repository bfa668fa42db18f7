// A file or a symbol: its source with who wrote each line and why, and its ties to the rest.
import { useEffect, useRef, useState } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { go, href } from "../lib/route.js";
import { day, html, percent, person } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { Answer, Badge, Notes, Prose, Section, Tabs } from "../lib/ui.js";

const LINES_AROUND = 600;
const LISTS = {
  knowledge: "Knowledge",
  children: "Holds",
  callers: "Called by",
  callees: "Calls",
  imported_by: "Imported by",
  imports: "Imports",
  subclasses: "Subclasses",
  tests: "Tests",
  changes_with: "Changes with",
  history: "History",
};

export function CodeDetails({ name, when, lines }) {
  const explained = useQuery("explain", { path: name, limit: 12, ...when });
  const [tab, setTab] = useState("Source");
  return html`<${Answer} of=${explained}>${(data) => {
    const { node } = data;
    const shown = node.type === "folder" ? "Links" : tab;
    const span = lines ?? (node.kind === "symbol" ? node.lines : undefined);
    return html`<p class="row wrap"><${Badge} tone="file">${node.type}<//>
        ${node.layer && html`<a href=${href({ node: `layer:${node.layer}`, lines: null })}><small>${node.layer}</small></a>`}
        <button onClick=${() => go({ view: "impact", path: name, base: null, node: null })}>What would a change break?</button></p>
      <h2>${node.title}</h2>
      ${node.summary && html`<p class="muted clamp short"><${Prose} text=${node.summary} /></p>`}
      ${node.type !== "folder" && html`<${Tabs} names=${["Source", "Why", "Links"]} chosen=${tab} onChoose=${setTab} />`}
      ${shown === "Source" && html`<${Source} path=${node.path} span=${span} when=${when} />`}
      ${shown === "Why" && html`<${Why} target=${name} when=${when} />`}
      ${shown === "Links" && html`<${Links} explained=${data} />`}`;
  }}<//>`;
}

function Links({ explained }) {
  const { node, notes, owners, totals } = explained;
  const lists = node.kind === "symbol" ? { ...LISTS, changes_with: "Its file changes with" } : LISTS;
  return html`<${Notes} notes=${notes} />${
    owners.length > 0 &&
    html`<p class="muted">Mostly by ${owners
      .slice(0, 3)
      .map((one) => `${person(one.name)} (${percent(one.share)})`)
      .join(", ")}.</p>`
  }
    ${Object.entries(lists).map(
      ([
        key,
        title,
      ]) => html`<${Section} title=${title} count=${totals[key] ?? explained[key].length}>
      <${Hits} name="code" hits=${explained[key]} brief /><//>`,
    )}
    <${Section} title="Not understood, and may use it" count=${totals.unread}><ul>
      ${explained.unread.map(({ path, message }) => html`<li><code>${path}</code>: ${message}</li>`)}</ul><//>`;
}

function Why({ target, when }) {
  const why = useQuery("why", { target, limit: 6, ...when });
  return html`<${Answer} of=${why}>${({ results, notes }) => html`<${Notes} notes=${notes} /><${Hits} name="code1" hits=${results} />`}<//>`;
}

function Source({ path, span, when }) {
  const source = useQuery("source", { path, ...when });
  // Blame can take seconds, so the text does not wait for it.
  const authors = useQuery("source", source.data ? { path, authors: true, ...when } : null, {
    follow: false,
  }).data?.authors;
  const [reach, setReach] = useState(LINES_AROUND);
  const [asked, ask] = useState(null);
  const marked = useRef();
  useEffect(() => {
    if (asked === null) marked.current?.scrollIntoView({ block: "center" });
  }, [Boolean(source.data), span?.[0]]);
  const starts = new Map(authors?.map((run) => [run.lines[0], run]));
  const choose = (line) => (
    ask(line === asked ? null : line),
    go({ lines: `${line}-${line}` }, { replace: true })
  );
  return html`<${Answer} of=${source}>${({ text }) => {
    const all = text.replace(/\n$/, "").split("\n");
    const first = Math.max((span?.[0] ?? 0) - reach, 0);
    const more = html`<button onClick=${() => setReach(4 * reach)}>Show more lines</button>`;
    return html`<small>Click a line's number to see why it is there.</small> ${first > 0 && more}
      <div class="source">${all.slice(first, first + 2 * reach).map((code, n) => {
        const line = first + n + 1;
        const run = starts.get(line);
        return html`<div key=${line} ref=${line === span?.[0] ? marked : undefined}
            class="line ${run ? "run" : ""} ${line >= span?.[0] && line <= span[1] ? "cited" : ""}">
            <span class="who" title=${run?.subject}>${run && (run.commit ? `${day(run.time).slice(0, 7)} ${person(run.author)}` : "not committed")}</span>
            <button aria-label="Why line ${line}?" tabindex=${run || line === span?.[0] ? 0 : -1} onClick=${() => choose(line)}>${line}</button>
            <code>${code.slice(0, 2000)}</code>
          </div>
          ${line === asked && html`<div class="why"><${Why} target="${path}:${line}" when=${when} /></div>`}`;
      })}</div>
      ${first + 2 * reach < all.length && more}`;
  }}<//>`;
}

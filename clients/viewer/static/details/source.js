// A file's lines, with who wrote each and why.
import { useEffect, useRef } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { counted, day, html, minute, person } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { useListed } from "../lib/list.js";
import { go, href, target, useRoute } from "../lib/route.js";
import { Answer, Long, Notes } from "../lib/ui.js";

const LINES_AROUND = 600;
const LINE_CHARS = 1000;
/** In the address, in place of a tab: the source, with why its chosen line is there. */
const ASKING = "line";

export function Source({ source, lines, when }) {
  const route = useRoute();
  const { path, text, symbol, notes } = source;
  const blame = useAuthors(source, when);
  const authors = blame ?? [];
  const all = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const span = lines ?? symbol?.lines;
  const start = Math.min(span?.[0] || 1, all.length);
  const reach = Number(route.get("more.lines")) || LINES_AROUND;
  const first = Math.max(start - reach, 1);
  const last = Math.min(first + 2 * reach - 1, all.length);
  const asked = route.get("panel") === ASKING ? lines?.[0] : null;

  const box = useRef();
  useEffect(() => {
    const isChosenHere = box.current.contains(document.activeElement);
    if (!isChosenHere) box.current.querySelector(".cited")?.scrollIntoView({ block: "center" });
  }, [span?.[0]]);

  // A run is named where it begins, and again where the reader does.
  const runs = new Map(authors.map((run) => [run.lines[0], run]));
  const runOf = (line) => authors.find((run) => run.lines[0] <= line && line <= run.lines[1]);
  for (const line of [first, start]) runs.set(line, runOf(line));
  const draw = (code, n) => {
    const line = first + n;
    const state = { isCited: line >= span?.[0] && line <= span.at(-1), isAsked: line === asked };
    return html`<${Line} key=${line} line=${line} code=${code} run=${runs.get(line)} isStop=${line === start} isWaiting=${!blame && line === start} ...${state} />
      ${state.isAsked && html`<div class="why"><${Why} name="code.line" target="${path}:${line}" when=${when} /></div>`}`;
  };
  return html`<${Notes} notes=${notes} />
    <small>Click a line's number to see why it is there.</small>
    <${Rest} count=${first - 1} what="earlier line" reach=${reach} total=${all.length} />
    <div class="source" ref=${box} onKeyDown=${moveByArrows}>${all.slice(first - 1, last).map(draw)}</div>
    <${Rest} count=${all.length - last} what="later line" reach=${reach} total=${all.length} />`;
}

/** Blame can take seconds, so the text does not wait for it. That of another version is not used. */
function useAuthors({ path, version }, when) {
  const { data } = useQuery("source", { path, authors: true, ...when });
  return data?.version === version ? data.authors : null;
}

function Line({ line, code, run, isCited, isAsked, isStop, isWaiting }) {
  const ask = () =>
    go({ lines: `${line}-${line}`, panel: isAsked ? null : ASKING }, { replace: true });
  return html`<div class="line ${run ? "run" : ""} ${isCited ? "cited" : ""}" data-line=${line}>
    ${run?.commit ? html`<${Author} run=${run} />` : html`<span class="who">${run ? "not committed" : isWaiting && "reading authors…"}</span>`}
    <button aria-label="Why line ${line}?" aria-expanded=${isAsked} tabindex=${isStop ? 0 : -1} onClick=${ask}>${line}</button>
    <code>${code.length > LINE_CHARS ? html`<${Long} text=${code} chars=${LINE_CHARS} as=${Plain} />` : code}</code>
  </div>`;
}

const Plain = ({ text }) => text;

/** It is no stop for Tab, as a file has hundreds. The left arrow leads here from the line's number. */
function Author({ run }) {
  const { commit, author, time, subject } = run;
  const said = time ? `${day(time).slice(0, 7)} ${person(author)}` : commit.slice(0, 10);
  return html`<a class="who" tabindex="-1" href=${href(target({ commit }))}
    title="${subject}\n${author}, ${minute(time)}">${said}</a>`;
}

function moveByArrows(event) {
  const row = event.target.closest(".line");
  if (!row || event.altKey || event.metaKey) return;
  const numberOf = (step) =>
    event.currentTarget.querySelector(`[data-line="${Number(row.dataset.line) + step}"] > button`);
  const isOnNumber = event.target === numberOf(0);
  const next = {
    ArrowUp: numberOf(-1),
    ArrowDown: numberOf(1),
    ArrowLeft: isOnNumber && row.querySelector("a.who"),
    ArrowRight: !isOnNumber && numberOf(0),
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function Rest({ count, what, reach, total }) {
  const show = (around) => go({ "more.lines": around }, { replace: true });
  return (
    count > 0 &&
    html`<p class="row wrap more"><small>${counted(count, what)}</small>
      <button onClick=${() => show(2 * reach)}>Show more lines</button>
      <button onClick=${() => show(total)}>Show the whole file</button></p>`
  );
}

export function Why({ name, target: asked, when }) {
  const why = useListed("why", { target: asked, ...when }, [name], { page: 6 });
  return html`<${Answer} of=${why}>${({
    results,
    notes,
    truncated,
  }) => html`<${Notes} notes=${notes} />
    <${Hits} name=${name} hits=${results} hasMore=${truncated} page=${6} />`}<//>`;
}

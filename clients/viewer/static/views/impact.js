// The review of a change: what it puts at risk, and what it touches, also on the graph.
import { Mentions } from "../lib/mentions.js";
import { Stage } from "../graph/stage.js";
import { Form } from "../lib/form.js";
import { html } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { List, useListed } from "../lib/list.js";
import { fileAt, Places, Reason, Unread } from "../lib/places.js";
import { go, href, target, useRoute } from "../lib/route.js";
import { Answer, Badge, Empty, Notes, Section } from "../lib/ui.js";
import { AtRisk } from "./at_risk.js";

const LEGEND = [
  ["bad", "Changed"],
  ["fair", "May be affected"],
  ["good", "Tests to run"],
];
/** A file in several lists gets the mark of the last. */
const MARKS = { results: "fair", users: "fair", tests: "good", changed: "bad" };
const RISKS = { low: "good", medium: "fair", high: "bad" };
const LISTS = [...Object.keys(MARKS), "at_risk", "unread", "docs", "knowledge", "layers"];
// More are asked for than are listed at first, so that the graph can mark them.
const FEWEST_ASKED = 100;
const LIKELY = 10;

export function Impact() {
  const route = useRoute();
  const asked = {
    paths: route.getAll("path"),
    base: route.get("base"),
    staged: route.has("staged"),
  };
  const names = LISTS.map((key) => `impact.${key}`);
  const review = useListed("review", asked, names, { page: FEWEST_ASKED });
  const marks = marksOf(review.data);
  return html`<${Stage} marks=${marks} legend=${LEGEND}>${() => html`
    <h2>Impact of <${Subject} ...${asked} /></h2>
    <${Choice} ...${asked} />
    <${Answer} of=${review}>${(data) => html`<${Review} review=${data} base=${asked.base} />`}<//>`}<//>`;
}

function marksOf(review) {
  if (!review) return new Map();
  // Nearly every file is somewhere among the results.
  const lists = { ...review, results: review.results.slice(0, LIKELY) };
  const marked = ([key, tone]) => lists[key].map((hit) => [`file:${hit.path}`, tone]);
  return new Map(Object.entries(MARKS).flatMap(marked));
}

function Subject({ paths, base, staged }) {
  const link = (path, n) => html`${n > 0 && ", "}<a href=${href(target({ path }))}>${path}</a>`;
  if (paths.length) return paths.map(link);
  if (!base) return staged ? "your staged change" : "your uncommitted change";
  return html`${staged && "staged "}changes since <a href=${href(target({ commit: base }))}>${base}</a>`;
}

function Choice({ base, staged }) {
  const show = (values) =>
    go({ base: values.base.trim(), staged: values.staged && "1", path: null });
  return html`<${Form} name="impact" class="row" initial=${{ base: base ?? "", staged }} onSubmit=${show}>${(
    field,
  ) => html`
    <input class="grow" aria-label="Base revision" placeholder="Since a revision" ...${field("base")} />
    <label><input ...${field("staged", "checkbox")} /> Staged</label>
    <button>Show</button>`}<//>`;
}

function Review({ review, base }) {
  const { totals } = review;
  if (!totals.changed) return html`<${Notes} notes=${review.notes} /><${NoChange} />`;
  const list = (key) => ({ name: `impact.${key}`, total: totals[key] });
  const isThere = (hit) => hit.snippet !== "deleted";
  const about = [
    ...new Set([...review.changed.filter(isThere), ...review.unread].map((one) => one.path)),
  ];
  const places = (key, title, props) =>
    html`<${Section} title=${title} count=${totals[key]}><${Places} hits=${review[key]} about=${about} ...${list(key)} ...${props} /><//>`;
  const opens = (hit) => (isThere(hit) ? target(hit) : fileAt(hit.path, base ?? "HEAD"));
  return html`<p><${Badge} tone=${RISKS[review.risk]}>${review.risk} risk<//></p>
    <ul class="reasons">${review.risk_reasons.map((text) => html`<li><${Mentions} text=${text} of=${{ about }} /></li>`)}</ul>
    <${Notes} notes=${review.notes} />
    <${Section} title="At risk" count=${totals.at_risk}>
      <${List} items=${review.at_risk} ...${list("at_risk")} page=${5}>${(hit) => html`<${AtRisk} hit=${hit} />`}<//><//>
    <${Unread} name="impact.unread" title="Not understood" answer=${review} page=${3} />
    ${places("changed", "Changed", { opens, says: ChangedParts })}
    ${places("users", "Used by")} ${places("tests", "Tests to run", { opens })} ${places("docs", "Docs to check")}
    <${Section} title="Knowledge about it" count=${totals.knowledge}><${Hits} hits=${review.knowledge} ...${list("knowledge")} /><//>
    <${Section} title="Layers" count=${totals.layers}>
      <${List} items=${review.layers} ...${list("layers")} style="inline">${(name) => html`<a href=${href({ node: `layer:${name}` })}>${name}</a>`}<//><//>
    ${places("results", "All that may be affected, likeliest first", { page: LIKELY })}
    ${totals.results > LIKELY && html`<small>The graph marks the first ${LIKELY} of these, and up to ${Math.max(review.results.length, FEWEST_ASKED)} each of the changed files, users and tests.</small>`}`;
}

/** A symbol's page also has the callers that are part of the change, which the lists here leave out. */
function ChangedParts({ hit, list }) {
  const { path, symbols = [], about = [] } = hit;
  if (hit.snippet === "deleted" || !(symbols.length + about.length))
    return html`<${Reason} hit=${hit} list=${list} />`;
  const callers = (title) => ({ ...target({ kind: "symbol", path, title }), panel: "Links" });
  const draw = (part) => {
    if (part.name)
      return html`<a class="cite" href=${href(callers(part.name))}>callers of ${part.name}</a>`;
    return html`<small>${part === path ? "its top level" : `${part.slice(path.length + 1)} (no longer a symbol)`}</small>`;
  };
  return html`<${List} name=${list} items=${[...symbols, ...about]} page=${6} style="inline">${draw}<//>`;
}

function NoChange() {
  return html`<${Empty} title="Nothing has changed">Edit a file, and what it may break appears here.
    Or see <a href="#view=impact&base=HEAD~1">the last commit's impact</a>.<//>`;
}

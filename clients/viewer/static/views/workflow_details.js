// Beside the diagram: all that a run made, or what one of its steps decided.
import { counted, html, minute, number, percent } from "../lib/format.js";
import { List } from "../lib/list.js";
import { entityTarget, go, href } from "../lib/route.js";
import { Badge, Meter, Notes, Prose, Section } from "../lib/ui.js";
import { DECISIONS, titleOf } from "./workflow_diagram.js";

const STATES = {
  completed: "good",
  done: "good",
  running: "accent",
  escalated: "fair",
  interrupted: "fair",
  cancelled: "fair",
  failed: "bad",
};

export const countsOf = (run, agent) =>
  run.steps.findLast((step) => step.agent === agent)?.counts ?? {};

export function State({ of: { state } }) {
  return html`<${Badge} tone=${STATES[state]}>${state}<//>`;
}

export function RunDetails({ run, runs }) {
  if (!runs) return null;
  if (!runs.runs.length)
    return html`<h2>Analysis</h2><p>Thirteen agents turn commits, chats and code into entities and insight
    documents. Press Run, or run <code>loregraph update</code>, and watch them here.</p>`;
  return html`${run && html`<${Outcome} run=${run} />`}
    <${Section} title="Runs"><${List} name="runs" items=${runs.runs} hasMore=${runs.truncated} style="plain runs">
      ${(
        one,
      ) => html`<a class="row" href=${href({ run: one.id })} aria-current=${one.id === run?.id}>
        <span class="grow">${minute(one.started)} <small>${one.full ? "full" : counted(one.commits, "commit")}</small></span>
        <${State} of=${one} /></a>`}<//><//>`;
}

function Outcome({ run }) {
  const counts = countsOf(run, "persistence");
  return html`<p class="muted">${minute(run.started)} · <code>${run.id.slice(0, 8)}</code></p>
    <h2>${run.workflow}</h2>
    <${Notes} notes=${run.message ? [run.message] : []} />
    ${run.escalations.map((text) => html`<p class="notice bad"><${Prose} text=${text} /></p>`)}
    <${Types} counts=${counts} />
    <${Made} title="New entities" name="created" names=${run.created} count=${counts.entities} />
    <${Made} title="Documents" name="documents" names=${run.documented} count=${counts.insights} tab="Insight" />`;
}

function Types({ counts }) {
  const types = Object.entries(counts)
    .filter(([key]) => key.startsWith("type:"))
    .sort((a, b) => b[1] - a[1]);
  if (!types.length) return null;
  return html`<${Section} title="By type"><div class="bars">${types.map(
    ([key, count]) => html`<span>${key.replace("type:", "")}</span>
      <span><i style=${{ width: percent(count / types[0][1]) }} /></span><small>${count}</small>`,
  )}</div><//>`;
}

function Made({ title, name, names, count = 0, tab }) {
  const unnamed = count - names.length;
  const link = (entity) => href({ ...entityTarget(entity), panel: tab });
  return html`<${Section} title=${title} count=${count}>
    <${List} name=${name} items=${names} page=${50}>
      ${(entity) => html`<a href=${link(entity)}><${Prose} text=${entity} /></a>`}<//>
    ${
      unnamed > 0 &&
      html`<p class="muted">An earlier version recorded this run, without the names of ${number(unnamed)}.
      ${" "}<a href="#node=group:knowledge">See all knowledge</a></p>`
    }<//>`;
}

export function StepDetails({ run, step }) {
  const own = (list) => list?.filter((item) => item.step === step.name) ?? [];
  const [routes, changes] = [own(run?.routingHistory), own(run?.workflowModifications)];
  const table = (title, values) =>
    Object.keys(values).length > 0 &&
    html`<${Section} title=${title}><ul class="plain">${Object.entries(values).map(
      ([key, value]) =>
        html`<li class="row"><span class="grow">${key}</span><code>${JSON.stringify(value)}</code></li>`,
    )}</ul><//>`;
  return html`<button class="quiet close" aria-label="Close" onClick=${() => go({ step: null })}>✕</button>
    <p class="row"><${State} of=${step} />
      ${step.attempts > 0 && html`<small>attempt ${step.attempts} · ${step.durationSeconds.toFixed(2)} s</small>`}</p>
    <h2>${titleOf(step)}</h2>
    ${step.confidence !== null && html`<p class="row"><${Meter} share=${step.confidence} label="Confidence" /> ${percent(step.confidence)} confidence</p>`}
    <p><${Prose} text=${step.summary} /></p>
    ${step.needs.length > 0 && html`<p class="muted">Takes the output of ${step.needs.join(", ").replaceAll("_", " ")}.</p>`}
    <${Section} title="Routing" count=${routes.length}><ul class="plain">${routes.map(
      (route) => html`<li>
      <${Badge} tone=${DECISIONS[route.decision]}>${route.decision}<//> <${Prose} text=${route.reason} />
      ${route.guidance.map((text) => html`<p class="muted">${text}</p>`)}</li>`,
    )}</ul><//>
    ${changes.map((change) => html`<p class="notice">${change.reason} Set <code>${JSON.stringify(change.parameters)}</code>.</p>`)}
    ${table("Counts", step.counts)} ${table("Parameters", step.parameters)}`;
}

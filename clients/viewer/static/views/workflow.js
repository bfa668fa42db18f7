// The workflow monitor: one run as it goes, and those before it.
import { useState } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { go, href, useRoute } from "../lib/route.js";
import { html, minute, number, percent } from "../lib/format.js";
import { Badge, Failure, Meter, Notes, Prose, Section } from "../lib/ui.js";
import { useWriter, WriteButton } from "../lib/writing.js";
import { Diagram, DECISIONS, titleOf } from "./workflow_diagram.js";

const STATES = {
  completed: "good",
  done: "good",
  running: "accent",
  escalated: "fair",
  interrupted: "fair",
  cancelled: "fair",
  failed: "bad",
};

export function Workflow() {
  const route = useRoute();
  const runs = useQuery("runs", { limit: 30 });
  const workflows = useQuery("workflows").data?.workflows ?? [];
  const [name, setName] = useState("incremental-analysis");
  const [started, start] = useWriter();
  const [cancelled, cancel] = useWriter();
  const all = runs.data?.runs ?? [];
  const run = all.find((one) => one.id === route.get("run")) ?? all[0];
  const steps = (run ?? workflows.find((one) => one.name === name))?.steps ?? [];
  const step = steps.find((one) => one.name === route.get("step"));
  const isRunning = all[0]?.state === "running";
  const begin = (args) => (go({ run: null }), start("update", args));
  const error = runs.error ?? started.error;
  return html`<main class="split">
    <div class="stage">
      <div class="toolbar">
        <select aria-label="Workflow" value=${name} onChange=${(e) => setName(e.target.value)}>
          ${workflows.map((one) => html`<option title=${one.problem ?? one.description}>${one.name}</option>`)}</select>
        <${WriteButton} class="primary" disabled=${started.busy || isRunning} onClick=${() => begin({ workflow: name })}>Run<//>
        ${isRunning && html`<${WriteButton} disabled=${cancelled.busy} onClick=${() => cancel("cancel")}>Cancel<//>`}
        ${run === all[0] && ["cancelled", "interrupted"].includes(run?.state) && html`<${WriteButton} disabled=${started.busy} onClick=${() => begin({ resume: run.id })}>Resume<//>`}
        <span class="muted grow" role="status">${
          started.reply && !started.reply.run
            ? "Nothing is new since the last run."
            : runs.data && !run && "No run yet. This is what one would do."
        }</span>
        ${run && html`<span id="run-state"><${Badge} tone=${STATES[run.state]}>${run.state}<//></span>`}
      </div>
      ${error && html`<${Failure} error=${error} />`}
      ${run && html`<${Totals} run=${run} />`}
      <${Diagram} run=${run} steps=${steps} chosen=${step?.name} />
    </div>
    <aside>${step ? html`<${StepDetails} run=${run} step=${step} />` : html`<${RunDetails} run=${run} all=${all} />`}</aside>
  </main>`;
}

const countsOf = (run, agent) => run.steps.findLast((step) => step.agent === agent)?.counts ?? {};

function Totals({ run }) {
  const { candidates, merged = 0 } = countsOf(run, "deduplication");
  const figures = {
    commits: number(run.commits),
    sessions: number(run.sessions),
    candidates: number(countsOf(run, "quality_assurance").candidates ?? 0),
    deduplicated: candidates ? percent(merged / candidates) : "–",
    "new entities": number(countsOf(run, "persistence").entities ?? 0),
    confidence: run.confidence === null ? "–" : percent(run.confidence),
    "LLM calls": number(run.llmCalls),
    seconds: run.durationSeconds.toFixed(1),
  };
  return html`<dl class="figures totals">${Object.entries(figures).map(([name, value]) => html`<div><dd>${value}</dd><dt>${name}</dt></div>`)}</dl>`;
}

function RunDetails({ run, all }) {
  if (!run)
    return html`<h2>Analysis</h2><p>Thirteen agents turn commits, chats and code into entities and insight
    documents. Press Run, or run <code>loregraph update</code>, and watch them here.</p>`;
  const types = Object.entries(countsOf(run, "persistence"))
    .filter(([key]) => key.startsWith("type:"))
    .sort((a, b) => b[1] - a[1]);
  return html`<p class="muted">${minute(run.started)} · <code>${run.id.slice(0, 8)}</code></p><h2>${run.workflow}</h2>
    <${Notes} notes=${run.message ? [run.message] : []} />
    ${run.escalations.map((text) => html`<p class="notice bad"><${Prose} text=${text} /></p>`)}
    ${
      types.length > 0 &&
      html`<${Section} title="New entities by type"><div class="bars">${types.map(
        ([key, count]) => html`
      <span>${key.replace("type:", "")}</span><span><i style=${{ width: percent(count / types[0][1]) }} /></span><small>${count}</small>`,
      )}</div><//>`
    }
    ${
      run.created.length > 0 &&
      html`<${Section} title="Most significant"><ul class="plain">${run.created.slice(0, 5).map(
        (name) => html`
      <li><a href=${href({ view: "graph", node: `entity:${name.toLowerCase()}` })}><${Prose} text=${name} /></a></li>`,
      )}</ul><//>`
    }
    <${Section} title="Runs" count=${all.length}><ul class="plain runs">${all.map(
      (one) => html`<li>
      <a class="row" href=${href({ run: one.id })} aria-current=${one === run}>
        <span class="grow">${minute(one.started)} <small>${one.full ? "full" : `${number(one.commits)} commits`}</small></span>
        <${Badge} tone=${STATES[one.state]}>${one.state}<//></a></li>`,
    )}</ul><//>`;
}

function StepDetails({ run, step }) {
  const own = (list) => list?.filter((item) => item.step === step.name) ?? [];
  const [routes, changes] = [own(run?.routingHistory), own(run?.workflowModifications)];
  const table = (title, values) =>
    Object.keys(values).length > 0 &&
    html`<${Section} title=${title}><ul class="plain">${Object.entries(values).map(
      ([key, value]) =>
        html`<li class="row"><span class="grow">${key}</span><code>${JSON.stringify(value)}</code></li>`,
    )}</ul><//>`;
  return html`<button class="quiet close" aria-label="Close" onClick=${() => go({ step: null })}>✕</button>
    <p class="row"><${Badge} tone=${STATES[step.state]}>${step.state}<//>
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

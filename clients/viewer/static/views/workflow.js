// The workflow monitor: one run as it goes, and those before it.
import { Details } from "../details/panel.js";
import { useQuery } from "../lib/api.js";
import { html, number, percent } from "../lib/format.js";
import { useListed } from "../lib/list.js";
import { go, useRoute } from "../lib/route.js";
import { Failure } from "../lib/ui.js";
import { useWriter, WriteButton } from "../lib/writing.js";
import { countsOf, RunDetails, State, StepDetails } from "./workflow_details.js";
import { Diagram } from "./workflow_diagram.js";

export function Workflow() {
  const route = useRoute();
  const runs = useListed("runs", {}, ["runs"]);
  const all = runs.data?.runs ?? [];
  const listed = route.has("run") ? all.find((one) => one.id === route.get("run")) : all[0];
  const older = useQuery(
    "runs",
    runs.data && route.has("run") && !listed ? { run: route.get("run") } : null,
  );
  const run = listed ?? older.data?.runs[0];
  const workflows = useQuery("workflows").data?.workflows ?? [];
  const name = route.get("workflow") ?? "incremental-analysis";
  const steps = (run ?? workflows.find((one) => one.name === name))?.steps ?? [];
  const step = steps.find((one) => one.name === route.get("step"));
  const [node, error] = [route.get("node"), runs.error ?? older.error];
  return html`<main class="split workflow">
    <div class="stage">
      <${Controls} name=${name} workflows=${workflows} run=${run} runs=${runs.data?.runs} />
      ${error && html`<${Failure} error=${error} />`}
      ${run && html`<${Totals} run=${run} />`}
      <${Diagram} run=${run} steps=${steps} chosen=${step?.name} />
    </div>
    ${node ? html`<${Details} key=${node} id=${node} />` : html`<${Side} run=${run} runs=${runs.data} step=${step} />`}
  </main>`;
}

function Side({ run, runs, step }) {
  return html`<aside tabindex="0" aria-label="Run">
    ${step ? html`<${StepDetails} run=${run} step=${step} />` : html`<${RunDetails} run=${run} runs=${runs} />`}
  </aside>`;
}

function Controls({ name, workflows, run, runs }) {
  const [started, start] = useWriter();
  const [cancelled, cancel] = useWriter();
  const isRunning = runs?.[0]?.state === "running";
  const canResume = run === runs?.[0] && ["cancelled", "interrupted"].includes(run?.state);
  const begin = (args) => {
    go({ run: null, node: null });
    start("update", args);
  };
  const isUpToDate = started.reply && !started.reply.run;
  const said = runs?.length === 0 && "No run yet. This is what one would do.";
  return html`<div class="toolbar">
      <select aria-label="Workflow" value=${name} onChange=${(e) => go({ workflow: e.target.value })}>
        ${workflows.map((one) => html`<option title=${one.problem ?? one.description}>${one.name}</option>`)}</select>
      <${WriteButton} class="primary" disabled=${started.busy || isRunning} onClick=${() => begin({ workflow: name })}>Run<//>
      ${isRunning && html`<${WriteButton} disabled=${cancelled.busy} onClick=${() => cancel("cancel")}>Cancel<//>`}
      ${canResume && html`<${WriteButton} disabled=${started.busy} onClick=${() => begin({ resume: run.id })}>Resume<//>`}
      <span class="muted grow" role="status">${isUpToDate ? "Nothing is new since the last run." : said}</span>
      ${run && html`<span id="run-state"><${State} of=${run} /></span>`}
    </div>
    ${started.error && html`<${Failure} error=${started.error} />`}`;
}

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

// The event log, newest first, and whether its chain holds.
import { useState } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { html, minute, number } from "../lib/format.js";
import { Answer, Badge, Failure } from "../lib/ui.js";
import { useWriter, WriteButton } from "../lib/writing.js";

const PAGE = 40;
const MOST_BODY_CHARS = 4000;

function gist({ body }) {
  const said =
    body.message ??
    body.key ??
    body.step ??
    body.path ??
    body.name ??
    body.title ??
    body.blocks?.[0]?.text;
  return typeof said === "string" ? said.slice(0, 200) : "";
}

export function EventLog({ position }) {
  const [until, setUntil] = useState(null);
  const last = until ?? position;
  const since = Math.max(last - PAGE, 0);
  const page = useQuery("log", last ? { since, limit: last - since } : null, {
    keep: true,
    follow: false,
  });
  const [checked, check] = useWriter();
  const verdict = checked.reply;
  if (!last) return html`<p class="muted">The log is empty.</p>`;
  return html`<div class="row">
      <span class="grow" id="chain" role="status">${number(position)} events${" "}
        ${
          verdict
            ? html`<${Badge} tone=${verdict.ok ? "good" : "bad"}>${verdict.ok ? `chain holds to ${number(verdict.position)}` : "chain is broken"}<//>`
            : html`<${Badge}>chain not checked<//>`
        }</span>
      <${WriteButton} disabled=${checked.busy} onClick=${() => check("verify")}>${checked.busy ? "Verifying…" : "Verify"}<//>
    </div>
    ${checked.error && html`<${Failure} error=${checked.error} />`}
    ${verdict && html`<p class="notice ${verdict.ok ? "" : "bad"}">${verdict.message} <code>${verdict.chain}</code></p>`}
    <${Answer} of=${page}>${({ events }) =>
      html`<ol class="events">${events.toReversed().map(
        (event) => html`
      <li key=${event.position}><details>
        <summary><small>${event.position}</small> <strong>${event.type}</strong> <span class="muted">${gist(event)}</span></summary>
        <small>${minute(event.occurred)} · ${event.visibility} · chain ${event.chain.slice(0, 16)}</small>
        <pre>${JSON.stringify(event.body, null, 1).slice(0, MOST_BODY_CHARS)}</pre>
      </details></li>`,
      )}</ol>`}<//>
    <div class="row">
      <button disabled=${until === null} onClick=${() => setUntil(last + PAGE < position ? last + PAGE : null)}>Newer</button>
      <button disabled=${since === 0} onClick=${() => setUntil(since)}>Older</button>
    </div>`;
}

// A lesson or a pattern as a card, and the story that Memory's cards share with it.
import { Cited } from "../lib/evidence.js";
import { beyond, counted, day, html, percent } from "../lib/format.js";
import { Marks } from "../lib/hits.js";
import { List } from "../lib/list.js";
import { Told } from "../lib/mentions.js";
import { href, target } from "../lib/route.js";
import { Meter, Prose } from "../lib/ui.js";
import { inMemory } from "../views/memory_filters.js";

export function LessonCard({ hit }) {
  // A file that keeps needing fixes has no one fix whose success could be told.
  const isFile = hit.kind === "file";
  const rate = isFile ? null : hit.success_rate;
  const to = hit.isElsewhere ? null : target(hit);
  const title = html`<${Prose} text=${hit.title} />`;
  const facts = [hit.count && counted(hit.count, "time"), day(hit.time), hit.branch];
  return html`<article class="card lesson">
    <h4>${to ? html`<a href=${href(to)}>${title}</a>` : title}</h4>
    <div class="row wrap">
      ${typeof rate === "number" && html`<${Meter} share=${rate} label="Success rate" /><strong>${percent(rate)} success</strong>`}
      <small>${facts.filter(Boolean).join(" · ")}</small>
      <${Marks} hit=${hit} />
      ${isFile && html`<small><a href=${href(inMemory({ kind: "lesson", file: hit.path }))}>Read its lessons</a></small>`}
    </div>
    <${Story} hit=${hit} />
    <${Cited} name="cited.${hit.id}" items=${hit.evidence} isElsewhere=${hit.isElsewhere} />
  </article>`;
}

/** Only what is known to have worked is called a fix. */
export function Story({ hit }) {
  const { problem, fix, outcome, failed_attempts: failed } = hit;
  const told = (text) => html`<${Told} text=${text} of=${hit} />`;
  const row = (name, text) => text && html`<dt>${name}</dt><dd>${told(text)}</dd>`;
  return html`<dl>
    ${fix || problem ? row("Problem", beyond(hit.title, problem)) : row("Seen", hit.snippet)}
    ${row(hit.superseded_by ? "Former fix" : outcome === "fixed" ? "Fix" : "Tried", fix)}
    ${row("Outcome", hit.basis)}
    ${failed?.length > 0 && html`<dt>Did not work</dt><dd><${List} name="failed.${hit.id}" items=${failed} page=${3}>${told}<//></dd>`}
    ${row("Next time", hit.template)}
  </dl>`;
}

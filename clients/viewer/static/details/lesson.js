import { counted, day, html, percent } from "../lib/format.js";
import { Evidence, Marks } from "../lib/hits.js";
import { Meter, Prose } from "../lib/ui.js";

export function LessonCard({ hit }) {
  const rate = hit.success_rate;
  const part = (name, text) => text && html`<dt>${name}</dt><dd><${Prose} text=${text} /></dd>`;
  return html`<article class="card lesson">
    <h4><${Prose} text=${hit.title} /></h4>
    <div class="row">
      ${typeof rate === "number" && html`<${Meter} share=${rate} label="Success rate" /><strong>${percent(rate)} success</strong>`}
      <small>${[hit.count && counted(hit.count, "time"), day(hit.time), hit.branch].filter(Boolean).join(" · ")}</small>
      <${Marks} hit=${hit} />
    </div>
    <dl>
      ${hit.fix || hit.problem ? part("Problem", hit.problem !== hit.title && hit.problem) : part("Seen", hit.snippet)}
      ${part(hit.superseded_by ? "Former fix" : "Fix", hit.fix)} ${part("Shown by", hit.basis)}
      ${hit.failed_attempts?.map((text) => part("Did not work", text))} ${part("Next time", hit.template)}
    </dl>
    <div class="row wrap">${hit.evidence.slice(0, 6).map((item) => html`<${Evidence} item=${item} isElsewhere=${hit.isElsewhere} />`)}</div>
  </article>`;
}

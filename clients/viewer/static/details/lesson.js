// A lesson as a card, and the parts that other cards share with it.
import { counted, day, html, percent } from "../lib/format.js";
import { Evidence, Marks } from "../lib/hits.js";
import { List } from "../lib/list.js";
import { href, target } from "../lib/route.js";
import { Meter, Prose } from "../lib/ui.js";
import { Told } from "./mentions.js";

export function LessonCard({ hit }) {
  const rate = hit.success_rate;
  const to = hit.isElsewhere ? null : target(hit);
  const title = html`<${Prose} text=${hit.title} />`;
  const facts = [hit.count && counted(hit.count, "time"), day(hit.time), hit.branch];
  return html`<article class="card lesson">
    <h4>${to ? html`<a href=${href(to)}>${title}</a>` : title}</h4>
    <div class="row wrap">
      ${typeof rate === "number" && html`<${Meter} share=${rate} label="Success rate" /><strong>${percent(rate)} success</strong>`}
      <small>${facts.filter(Boolean).join(" · ")}</small>
      <${Marks} hit=${hit} />
    </div>
    <${Story} hit=${hit} />
    <${Citations} hit=${hit} />
  </article>`;
}

export function Story({ hit }) {
  const parts = [
    hit.fix || hit.problem
      ? ["Problem", hit.problem !== hit.title && hit.problem]
      : ["Seen", hit.snippet],
    [hit.superseded_by ? "Former fix" : hit.outcome === "failed" ? "Last tried" : "Fix", hit.fix],
    ["Shown by", hit.basis],
    ...(hit.failed_attempts ?? []).map((text) => ["Did not work", text]),
    ["Next time", hit.template],
  ];
  return html`<dl>${parts.map(
    ([name, text]) => text && html`<dt>${name}</dt><dd><${Told} text=${text} of=${hit} /></dd>`,
  )}</dl>`;
}

export function Citations({ hit, items = hit.evidence }) {
  if (!items.length) return null;
  return html`<${List} name="cited.${hit.id}" items=${items} style="citations">
    ${(item) => html`<${Evidence} item=${item} isElsewhere=${hit.isElsewhere} />`}<//>`;
}

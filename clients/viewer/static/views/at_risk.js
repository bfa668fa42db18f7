// A fix, a decision or a rule that a change threatens.
import { Told } from "../lib/mentions.js";
import { Cited } from "../lib/evidence.js";
import { beyond, html } from "../lib/format.js";
import { Marks } from "../lib/hits.js";
import { href, target } from "../lib/route.js";
import { Badge, Prose } from "../lib/ui.js";

export function AtRisk({ hit }) {
  const tone = hit.threat === "undoes" ? "bad" : "fair";
  const to = target(hit);
  const cite = (key) =>
    html`<dd><${Cited} name="impact.${key}.${hit.id}" items=${hit[key]} /></dd>`;
  return html`<article class="at-risk ${tone}">
    <p><${Badge} tone=${tone}>${hit.threat}<//> <${Prose} text=${hit.reason} /></p>
    <p><a href=${to && href(to)}><strong><${Prose} text=${hit.title} /></strong></a> <${Marks} hit=${hit} /></p>
    ${beyond(hit.title, hit.snippet) && html`<p><small><${Told} of=${hit} text=${hit.snippet} chars=${160} whole=${to} /></small></p>`}
    <dl class="facts">
      <dt>In the change</dt>${cite("where")}
      ${hit.evidence.length > 0 && html`<dt>Evidence</dt>${cite("evidence")}`}
    </dl>
    ${hit.error && html`<p><small>This error may return:</small></p><pre>${hit.error}</pre>`}
  </article>`;
}

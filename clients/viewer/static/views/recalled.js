// What `recall` believes and what it does not, told apart in the same way wherever it is asked.
import { LessonCard } from "../details/lesson.js";
import { isIndexing } from "../lib/api.js";
import { html } from "../lib/format.js";
import { Hit, Hits } from "../lib/hits.js";
import { List } from "../lib/list.js";
import { Section } from "../lib/ui.js";

export const ANSWERS_PAGE = 5;

export function Answers({ name, recalled: { results, truncated } }) {
  if (!results.length) return null;
  const draw = (hit) => html`<${hit.kind === "lesson" ? LessonCard : Hit} hit=${hit} />`;
  return html`<div class="answers"><${Section} title="Believed to answer">
    <${List} name=${name} items=${results} hasMore=${truncated} page=${ANSWERS_PAGE} style="hits">${draw}<//>
  <//></div>`;
}

export function Leads({ name, hits }) {
  if (!hits.length) return null;
  return html`<div class="leads"><${Section} title="Leads">
    <p class="muted">Near to what you asked, but not believed to answer or fix it.</p>
    <${Hits} name=${name} hits=${hits} leads />
  <//></div>`;
}

/** The words for an answer with no results. */
export function nothingKnown({ pending }) {
  return isIndexing(pending)
    ? "None found so far, but indexing is under way"
    : "Nothing is known about this";
}

// What the box found: code with the words, what is believed to answer, other matches, and leads.
import { CutNotice, useAsked, useSettled } from "../lib/asked.js";
import { html } from "../lib/format.js";
import { Hits, KIND_NAMES, OrgSwitch, useLocated } from "../lib/hits.js";
import { useListed } from "../lib/list.js";
import { go, reach, useRoute } from "../lib/route.js";
import { Empty, Failure, Notes, Section } from "../lib/ui.js";
import { Answers, ANSWERS_PAGE, Leads, nothingKnown } from "./recalled.js";

const CODE = ["symbol", "file"];
const OTHERS = ["entity", "lesson", "rule", "doc", "commit", "session", "turn"];
const CODE_PAGE = 4;
const NOTHING = { results: [], leads: [], notes: [] };

function useAsking(op, args, list, page) {
  const route = useRoute();
  const widened = args && { ...args, ...reach(route) };
  return useLocated(useListed(op, widened, [list], { page, keep: true }));
}

/** With a kind chosen, only that is searched. */
export function useFound() {
  const kind = useRoute().get("kind");
  const { text, isCut } = useAsked("q");
  const query = useSettled(text.trim());
  const isWide = query && !kind;
  const code = useAsking("search", isWide ? { query, kind: CODE } : null, "code", CODE_PAGE);
  const others = useAsking("search", query ? { query, kind: kind ?? OTHERS } : null, "matches");
  const recalled = useAsking("recall", isWide ? { text: query } : null, "answers", ANSWERS_PAGE);
  const asked = [code, recalled, others];
  return {
    query: text.trim(),
    kind,
    isCut,
    asked,
    isBusy: query !== text.trim() || asked.some((one) => one.loading),
    hits: asked.flatMap((one) => one.data?.results ?? []),
  };
}

export function Results({ found, status }) {
  const errors = new Map(found.asked.map(({ error }) => [error?.message, error]));
  return html`<div id="results" tabindex="-1" aria-busy=${found.isBusy}>
    <div class="row"><h2 class="grow">Results</h2>
      ${found.isBusy && html`<small role="status">Asking…</small>`}<${Kinds} kind=${found.kind} /></div>
    <${OrgSwitch} status=${status} /><${CutNotice} when=${found.isCut} />
    ${[...errors.values()].map((error) => error && html`<${Failure} error=${error} />`)}
    <${Findings} ...${found} />
  </div>`;
}

function Kinds({ kind }) {
  return html`<select aria-label="Kind of result" value=${kind ?? ""} onChange=${(e) => go({ kind: e.target.value })}>
    <option value="">Every kind</option>${[...CODE, ...OTHERS].map((name) => html`<option value=${name}>${KIND_NAMES[name] ?? name}</option>`)}
  </select>`;
}

function Findings({ asked, kind, isBusy }) {
  const [code, recalled, others] = asked.map((one) => one.data ?? NOTHING);
  // Each hit is shown once, in the first list that has it.
  const keyOf = (hit) => `${hit.repository} ${hit.id}`;
  const without = (hits, ...earlier) => {
    const shown = new Set(earlier.flat().map(keyOf));
    return hits.filter((hit) => !shown.has(keyOf(hit)));
  };
  const matches = { ...others, results: without(others.results, recalled.results) };
  const leads = without(recalled.leads, code.results, others.results);
  const isAnswered = !isBusy && asked.every((one) => !one.error);
  if (isAnswered && ![code, recalled, others].some((one) => one.results.length) && !leads.length)
    return html`<${Notes} notes=${others.notes} />
      <${Empty} title=${nothingKnown(asked[2].data)}>Try other words${kind && ", or every kind"}.<//>`;
  const inCode = html`<${Matches} name="code" what="Code" found=${code} page=${CODE_PAGE} />`;
  const notes = [code, others, recalled].flatMap((one) => one.notes.slice(one.approximate ? 1 : 0));
  return html`${!code.approximate && inCode}
    <${Answers} name="answers" recalled=${recalled} />
    ${isAnswered && !kind && !recalled.results.length && html`<p class="notice">No chat, commit or lesson is believed to answer this.</p>`}
    <${Matches} name="matches" what=${kind ? "Matches" : "Other matches"} found=${matches} />
    ${code.approximate && inCode}
    <${Leads} name="leads" hits=${leads} />
    <${Notes} notes=${[...new Set(notes)]} />`;
}

/** Where nothing has the words as they were given, what was found is only a lead. */
function Matches({ name, what, found: { results, truncated, approximate, notes }, page }) {
  if (!results.length && !truncated) return null;
  return html`<${Section} title="${what}${approximate ? ", only near" : " with these words"}">
    ${approximate && html`<p class="muted">${notes[0]}</p>`}
    <${Hits} name=${name} hits=${results} hasMore=${truncated} page=${page} leads=${approximate} />
  <//>`;
}

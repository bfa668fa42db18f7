// What the box found.
import { useQuery } from "../lib/api.js";
import { html } from "../lib/format.js";
import { Hits, OrgSwitch, useLocated } from "../lib/hits.js";
import { go, href, reach, useRoute } from "../lib/route.js";
import { Answer, Empty, Notes } from "../lib/ui.js";

const KINDS = ["entity", "lesson", "rule", "file", "symbol", "doc", "commit", "turn"];

export function useFound() {
  const route = useRoute();
  const [query, kind] = [route.get("q")?.trim(), route.get("kind")];
  const asked = query ? { query, kind: kind ? [kind] : [], limit: 30, ...reach(route) } : null;
  const found = useLocated(useQuery("search", asked, { keep: true }));
  return { ...found, query, kind, hits: found.data?.results ?? [] };
}

export function Results({ found, status }) {
  const { kind } = found;
  return html`<div class="row"><h2 class="grow">Results</h2>
      <select aria-label="Kind of result" value=${kind ?? ""} onChange=${(e) => go({ kind: e.target.value })}>
        <option value="">Every kind</option>${KINDS.map((name) => html`<option>${name}</option>`)}
      </select></div>
    <${OrgSwitch} status=${status} />
    <${Answer} of=${found}>${({ results, notes }) => html`<${Notes} notes=${notes} />
      ${
        results.length
          ? html`<${Hits} name="explore" hits=${results} />`
          : html`<${Empty} title="Nothing matches">
        Try fewer words. For an error or a question, use <a href=${href({ view: "lessons", q: null })}>Lessons</a>.<//>`
      }`}<//>`;
}

// The graph at any moment, what changed between two, and the log.
import { Stage } from "../graph/stage.js";
import { useQuery } from "../lib/api.js";
import { html } from "../lib/format.js";
import { useListed } from "../lib/list.js";
import { useRoute } from "../lib/route.js";
import { Answer, Empty, Tabs, useTab } from "../lib/ui.js";
import { Changes, LISTS } from "./changes.js";
import { EventLog } from "./log.js";
import { Slider } from "./slider.js";

const TABS = ["Changes", "Log"];
const LEGEND = [
  ["good", "Added"],
  ["fair", "Changed"],
];

export function Time({ status }) {
  const route = useRoute();
  const [tab, choose] = useTab(TABS, "tab");
  const stops = useQuery("timeline").data?.stops;
  const asked = { since: route.get("since"), until: route.get("t") };
  const compared = useListed("compare", asked, Object.keys(LISTS), { keep: true });
  const { start, end, lists = {} } = compared.data ?? {};
  const marked = (name, tone) => (lists[name] ?? []).map((hit) => [hit.id, tone]);
  const marks = new Map([...marked("entity.added", "good"), ...marked("entity.changed", "fair")]);
  const shared = { stops, isLoading: compared.loading };
  const footer =
    stops?.length > 0 &&
    html`<div class="timeline">
      <${Slider} ...${shared} label="Since" name="since" edge="start" moment=${start} />
      <${Slider} ...${shared} label="Show" name="t" edge="end" moment=${end} endsNow />
    </div>`;
  const changes =
    stops?.length === 0
      ? html`<${Empty} title="No history yet">Each commit becomes a moment to go back to.<//>`
      : html`<${Answer} of=${compared}>${(data) => html`<${Changes} ...${data} isLoading=${compared.loading} />`}<//>`;
  const since = asked.since ?? start?.stop?.commit;
  return html`<${Stage} marks=${marks} since=${since} legend=${LEGEND} footer=${footer}>${() => html`
    <${Tabs} names=${TABS} chosen=${tab} onChoose=${choose} />
    ${tab === "Log" ? html`<${EventLog} position=${status?.position} />` : changes}`}<//>`;
}

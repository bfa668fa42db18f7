// The event log, newest first and filtered, and whether its chain holds.
import { useSettled } from "../lib/asked.js";
import { DayField } from "../lib/day_field.js";
import { counted, html, number } from "../lib/format.js";
import { List, useListed } from "../lib/list.js";
import { go, href, useRoute } from "../lib/route.js";
import { Answer, Badge, Empty, Failure } from "../lib/ui.js";
import { useWriter, WriteButton } from "../lib/writing.js";
import { Event } from "./event.js";

const PAGE = 30;
const FILTERS = ["type", "author", "entity", "text", "after", "before", "older_than"];

/** The graph beside it has filters of the same names. */
const inAddress = (name) => `log.${name}`;

export function EventLog({ position }) {
  const route = useRoute();
  const given = FILTERS.map((name) => [name, route.get(inAddress(name))]).filter(([, is]) => is);
  const filters = Object.fromEntries(given);
  const asked = JSON.parse(useSettled(JSON.stringify(filters)));
  const found = useListed("events", asked, ["events"], { page: PAGE, keep: true });
  return html`<${Chain} position=${position} />
    <${Filters} values=${filters} types=${found.data?.types ?? []} />
    <${Answer} of=${found}>${(data) => html`<${Events} ...${data} after=${asked.older_than} />`}<//>`;
}

function Chain({ position }) {
  const [{ reply: verdict, error, busy }, check] = useWriter();
  const tone = verdict && (verdict.ok ? "good" : "bad");
  const words = {
    good: `chain holds to ${number(verdict?.position ?? 0)}`,
    bad: "chain is broken",
  };
  return html`<div class="row">
      <span class="grow" id="chain" role="status">${counted(position ?? 0, "event")}${" "}
        <${Badge} tone=${tone}>${words[tone] ?? "chain not checked"}<//></span>
      <${WriteButton} disabled=${busy} onClick=${() => check("verify")}>${busy ? "Verifying…" : "Verify"}<//>
    </div>
    ${error && html`<${Failure} error=${error} />`}
    ${verdict && html`<p class="notice ${tone}">${verdict.message} <code>${verdict.chain}</code></p>`}`;
}

function Filters({ values, types }) {
  const set = (name) => (value) =>
    go({ [inAddress(name)]: value, "more.events": null }, { replace: true });
  const typed = (name) => ({
    value: values[name] ?? "",
    onInput: (event) => set(name)(event.target.value),
  });
  const options = [...new Set([...types, values.type].filter(Boolean))];
  const cleared = Object.fromEntries(FILTERS.map((name) => [inAddress(name), null]));
  return html`<div class="log-filters" role="search" aria-label="Events">
    <label>Holds the text<input type="search" ...${typed("text")} /></label>
    <label>Event type<select ...${typed("type")}>
      <option value="">Any</option>${options.map((name) => html`<option key=${name}>${name}</option>`)}</select></label>
    <label>Author<input type="search" ...${typed("author")} /></label>
    <label>Entity's name<input type="search" ...${typed("entity")} /></label>
    <label>First day<${DayField} time=${values.after} edge="start" onChoose=${set("after")} /></label>
    <label>Last day<${DayField} time=${values.before} edge="end" onChoose=${set("before")} /></label>
    ${Object.keys(values).length > 0 && html`<a href=${href(cleared)}>Clear the filters</a>`}
  </div>`;
}

function Events({ events, total, after }) {
  if (!total) return html`<${Empty} title="No event matches">Loosen a filter.<//>`;
  const older = { [inAddress("older_than")]: events.at(-1).position, "more.events": null };
  return html`<p class="muted" id="matching" role="status">
      ${counted(total, "event")}${after && ` older than number ${after}`}, the newest first</p>
    <${List} name="events" items=${events.map((event) => ({ ...event, id: event.position }))}
      total=${total} page=${PAGE} style="events">${(event) => html`<${Event} ...${event} />`}<//>
    ${total > events.length && html`<p><a href=${href(older)}>Go on from the next older one</a></p>`}`;
}

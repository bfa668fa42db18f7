// The graph at any moment, what changed between two, and the log.
import { useEffect, useState } from "../libraries.min.js";
import { Stage, nodeOf } from "../graph/stage.js";
import { useQuery } from "../lib/api.js";
import { go, useRoute } from "../lib/route.js";
import { day, html } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { Answer, Empty, Section, Tabs } from "../lib/ui.js";
import { EventLog } from "./log.js";

const CHANGES = {
  added: ["good", "Added"],
  changed: ["fair", "Changed"],
  removed: ["bad", "Removed"],
};
const STOPS_BACK = 10;

export function Time({ status }) {
  const route = useRoute();
  const stops = useQuery("timeline").data?.stops;
  const indexOf = (name, otherwise) => {
    const value = route.get(name);
    if (!value || !stops) return otherwise;
    const exact = stops.findIndex((stop) => stop.commit === value);
    return exact >= 0
      ? exact
      : Math.max(
          stops.findLastIndex((stop) => day(stop.time) <= value),
          0,
        );
  };
  // Before the first commit there is nothing to show.
  const first = day(stops?.[0]?.time);
  const tooEarly = /^\d{4}-/.test(route.get("t")) && route.get("t") < first;
  useEffect(() => {
    if (tooEarly) go({ t: stops[0].commit }, { replace: true });
  }, [tooEarly]);
  const end = indexOf("t", stops?.length ?? 0);
  const start = Math.min(indexOf("since", Math.max(end - STOPS_BACK, 0)), end);
  const ends = stops?.length && {
    from: route.get("since") ?? stops[start]?.commit,
    to: route.get("t") ?? status?.position,
  };
  const diff = useQuery("diff", ends?.from && ends.to ? { ...ends, limit: 300 } : null, {
    keep: true,
  });
  const marks = new Map(
    ["changed", "added"].flatMap((kind) =>
      (diff.data?.[kind] ?? [])
        .filter((hit) => hit.kind === "entity")
        .map((hit) => [nodeOf(hit), CHANGES[kind][0]]),
    ),
  );
  const tab = route.get("tab") === "Log" ? "Log" : "Changes";
  const footer =
    stops?.length > 0 &&
    html`<div class="timeline">
    <${Slider} label="Show" name="t" stops=${stops} index=${end} last=${stops.length} />
    <${Slider} label="Since" name="since" stops=${stops} index=${start} last=${Math.min(end, stops.length - 1)} />
  </div>`;
  return html`<${Stage} marks=${marks} since=${ends?.from} legend=${[CHANGES.added, CHANGES.changed]} footer=${footer}>${(
    nodes,
  ) => html`
    <${Tabs} names=${["Changes", "Log"]} chosen=${tab} onChoose=${(name) => go({ tab: name })} />
    ${
      tab === "Log"
        ? html`<${EventLog} position=${status?.position} />`
        : stops?.length === 0
          ? html`<${Empty} title="No history yet">Each commit becomes a moment to go back to.<//>`
          : html`<${Answer} of=${diff}>${(data) => html`<${Changes} diff=${data} nodes=${nodes} />`}<//>`
    }`}<//>`;
}

function Slider({ label, name, stops, index, last }) {
  const [held, hold] = useState(null);
  const asked = useRoute().get(name);
  const stop = stops[Math.min(held ?? index, last)];
  const set = (value) => (hold(null), go({ [name]: value }, { replace: true }));
  const said = stop ? `${day(stop.time)}  ${stop.subject}` : "Now";
  return html`<div class="row">
    <label for=${name}>${label}</label>
    <input id=${name} type="range" min="0" max=${stops.length} value=${held ?? index} aria-valuetext=${said}
      onInput=${(e) => hold(Number(e.target.value))}
      onChange=${(e) => set(stops[Math.min(e.target.value, last)]?.commit)} />
    <output title=${said}>${stop?.subject ?? "Now"}</output>
    <input type="date" aria-label="${label}: date" value=${/^\d{4}-/.test(asked) ? asked : day(stop?.time)} min=${day(stops[0].time)} onChange=${(e) => e.target.validity.valid && set(e.target.value)} />
  </div>`;
}

function Changes({ diff: listed, nodes }) {
  const files = (change) =>
    nodes.filter((node) => node.change === change).map((node) => ({ ...node, title: node.path }));
  const diff = {
    ...listed,
    added: [...files("added"), ...listed.added],
    changed: [...files("changed"), ...listed.changed],
  };
  const kinds = Object.keys(CHANGES).filter((kind) => diff[kind].length);
  if (!kinds.length)
    return html`<${Empty} title="Nothing changed">Move the two sliders further apart.<//>`;
  const byKind = (hits) => Object.entries(Object.groupBy(hits, (hit) => hit.kind));
  const plural = { entity: "knowledge", session: "chats" };
  return html`${diff.truncated && html`<p class="notice">There is more; these are the first of each list.</p>`}
    ${kinds.map((kind) =>
      byKind(diff[kind]).map(
        ([what, hits]) => html`
      <${Section} title="${CHANGES[kind][1]} ${plural[what] ?? `${what}s`}" count=${hits.length}>
        <${Hits} name="time" hits=${hits} page=${5} brief />
      <//>`,
      ),
    )}`;
}

// Chooses a moment, and names the one that the daemon took it for.
import { useState } from "../libraries.min.js";
import { DayField } from "../lib/day_field.js";
import { html, minute } from "../lib/format.js";
import { go, href, target, useRoute } from "../lib/route.js";

const NOW = { commit: null };

/** The stops and, in its place among them, the moment's commit if that is none. */
function including(stops, stop) {
  if (!stop || stops.some((one) => one.commit === stop.commit)) return stops;
  const place = stops.findLastIndex((one) => Date.parse(one.time) <= Date.parse(stop.time)) + 1;
  return stops.toSpliced(place, 0, stop);
}

/** `moment` is what the address's `name` came to. With `endsNow`, no value means now. */
export function Slider({ label, name, edge, stops: usual, moment, isLoading, endsNow = false }) {
  const asked = useRoute().get(name);
  const [held, hold] = useState(null);
  const stops = [...including(usual, moment?.stop), ...(endsNow ? [NOW] : [])];
  // Until the daemon has answered, only a stop can be named.
  const chosen = held ?? stops.find((stop) => stop.commit === asked);
  const shown = chosen?.commit ? { time: chosen.time, stop: chosen } : isLoading ? null : moment;
  const place = stops.findIndex((stop) => stop.commit === (chosen ?? moment?.stop)?.commit);
  const when = chosen === NOW ? "Now" : shown ? minute(shown.time) : "…";
  const stop = held === NOW ? null : shown?.stop;
  const set = (value) => (hold(null), go({ [name]: value }, { replace: true }));
  return html`<div class="slider">
    <label for=${name}>${label}</label>
    <input id=${name} type="range" min="0" max=${stops.length - 1} value=${Math.max(place, 0)}
      aria-valuetext="${when} ${stop?.subject ?? ""}" onInput=${(e) => hold(stops[e.target.value])}
      onChange=${(e) => set(stops[e.target.value].commit)} />
    <${DayField} aria-label="${label}: date" time=${shown?.time} edge=${edge} onChoose=${set} />
    <output for=${name}>${when}${shown && !shown.stop && " · before the first commit"}
      ${stop && html` · at <${CommitLink} ...${stop} />`}</output>
  </div>`;
}

function CommitLink({ commit, subject }) {
  return html`<a href=${href(target({ commit }))}>
    <code>${commit.slice(0, 10)}</code> ${subject}</a>`;
}

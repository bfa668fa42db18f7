// A hit: its title as a link, what it says, and its marks.
import { Told } from "./mentions.js";
import { useQuery } from "./api.js";
import { Cited } from "./evidence.js";
import { beyond, day, html, percent, person } from "./format.js";
import { List } from "./list.js";
import { go, href, target, useRoute } from "./route.js";
import { Badge, Path, Private, Prose } from "./ui.js";

const SNIPPET_CHARS = 200;
/** What a reader calls the kinds whose names are the daemon's own. */
export const KIND_NAMES = { entity: "knowledge", session: "chat", turn: "chat message" };
const OUTCOMES = {
  fixed: ["fixed", "good"],
  failed: ["not fixed", "bad"],
  unknown: ["outcome unknown", ""],
};

export function OrgSwitch({ status }) {
  const isOn = Boolean(useRoute().get("org"));
  if (!status?.joined && !isOn) return null;
  return html`<label class="row"><input type="checkbox" checked=${isOn}
    onChange=${(event) => go({ org: event.target.checked && "1" })} /> Whole organisation</label>`;
}

/** Marks the hits of other repositories, which cannot be opened here. */
export function useLocated(query) {
  const { data } = query;
  const own = useQuery("name", data?.repositories.length ? {} : null, { follow: false });
  if (!data) return query;
  const located = (hit) => ({
    ...hit,
    isElsewhere: Boolean(hit.repository) && hit.repository !== own.data?.repository,
  });
  return {
    ...query,
    data: { ...data, results: data.results.map(located), leads: data.leads.map(located) },
  };
}

/**
 * `brief` leaves out what the hits say, `leads` marks them as such, and `at` is what else changes in
 * the address when one is opened. The rest are `List`'s.
 */
export function Hits({ hits, brief = false, leads = false, at, ...list }) {
  return html`<${List} ...${list} items=${hits} style="hits">
    ${(hit) => html`<${Hit} hit=${hit} brief=${brief} isLead=${leads} at=${at} />`}<//>`;
}

function factsOf(hit, folder) {
  const kind = (hit.kind === "entity" && hit.type) || (KIND_NAMES[hit.kind] ?? hit.kind);
  return [
    folder || kind,
    person(hit.author),
    day(hit.time),
    hit.link_confidence && `link ${percent(hit.link_confidence)} sure`,
  ].filter(Boolean);
}

export function Hit({ hit, brief, isLead, at }) {
  const to = hit.isElsewhere || !target(hit) ? null : { ...target(hit), ...at };
  const cut = hit.kind === "file" ? hit.title.lastIndexOf("/") : -1;
  const facts = factsOf(hit, cut > 0 && hit.title.slice(0, cut));
  // The whole row opens it, unless the click was for something else or selected words.
  const open = (event) =>
    to && !event.target.closest("a, button") && getSelection().isCollapsed && go(to);
  // How a lead's own problem ended says nothing about the one that was asked.
  const marked = isLead ? { ...hit, outcome: null } : hit;
  return html`<div class="hit ${isLead ? "lead" : ""}" onClick=${open}>
    <span class="dot ${hit.kind}" />
    <div class="body">
      <a class="title" href=${to && href(to)}><${Prose} text=${hit.title.slice(cut + 1)} /></a>
      ${!brief && html`<${Said} hit=${hit} to=${to} />`}
      <small>${facts.join(" · ")}${hit.kind === "symbol" && html` in <${FileLink} hit=${hit} />`}${" "}
        ${isLead && html`<${Badge}>lead<//>`} <${Marks} hit=${marked} /></small>
      ${!brief && html`<${Sources} hit=${hit} />`}
    </div>
  </div>`;
}

function FileLink({ hit: { path, lines, isElsewhere } }) {
  return html`<a class="cite" href=${isElsewhere ? null : href(target({ path, lines }))}><${Path} of=${path} /></a>`;
}

function Said({ hit, to }) {
  // Around a turn, these tell what was asked and whether it worked.
  const around = hit.kind === "turn" ? (hit.related ?? []) : [];
  const snippet = hit.snippet?.replace(`${hit.title} — `, "");
  const texts = [beyond(hit.title, snippet), ...around].filter(Boolean);
  return texts.map(
    (text) =>
      html`<span class="snippet"><${Told} text=${text} of=${hit} chars=${SNIPPET_CHARS} whole=${to} /></span>`,
  );
}

/** The evidence that lies elsewhere than the hit itself. */
function Sources({ hit }) {
  const own = JSON.stringify(target(hit.kind === "symbol" ? { ...hit, kind: "file" } : hit));
  const others = (hit.evidence ?? []).filter(
    (item) => target(item) && JSON.stringify(target(item)) !== own,
  );
  return html`<${Cited} name="evidence.${hit.id}" items=${others} isElsewhere=${hit.isElsewhere} />`;
}

function Superseded({ hit }) {
  const by = hit.superseded_by;
  const [, kind] = by.match(/^(lesson|rule):/) ?? [];
  const to = hit.isElsewhere ? null : href({ node: kind ? by : `entity:${by}`, lines: null });
  return html`<${Badge} tone="bad">superseded<//> by${" "}
    <a class="cite" href=${to}>${kind ? `a later ${kind}` : by}</a>`;
}

export function Marks({ hit }) {
  const [outcome, tone] = OUTCOMES[hit.outcome] ?? [];
  return html`${hit.repository && html`<${Badge}>${hit.repository}<//>`}
    ${outcome && html`<${Badge} tone=${tone}>${outcome}<//>`}
    ${hit.superseded_by && html`<${Superseded} hit=${hit} />`}
    ${hit.stale && html`<${Badge} tone="fair" title="Its code has changed since">stale<//>`}
    ${hit.evidence?.some((item) => item.gone) && html`<${Badge} title="It is read from the log">file gone<//>`}
    <${Private} when=${hit.private} />
    ${hit.confidence === "guessed" && html`<${Badge}>guessed<//>`}`;
}

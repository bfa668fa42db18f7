// A hit and its evidence, each as a link.
import { useQuery } from "./api.js";
import { day, html, percent, person } from "./format.js";
import { List } from "./list.js";
import { go, href, isChat, target, useRoute } from "./route.js";
import { Badge, Private, Prose } from "./ui.js";

const OUTCOMES = {
  fixed: ["fixed", "good"],
  failed: ["not fixed", "bad"],
  unknown: ["unconfirmed", ""],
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
  return { ...query, data: { ...data, results: data.results.map(located) } };
}

export function Evidence({ item, isElsewhere = false }) {
  const to = target(item);
  if (!to) return html`<span class="muted">${item.author}</span>`;
  const lines = item.lines ? `:${[...new Set(item.lines)].join("–")}` : "";
  const file = item.path?.split("/").pop();
  const name = item.path && isChat(item.path) ? `chat ${file.slice(0, 10)}` : file;
  const gone = item.gone ? " (file gone)" : "";
  const text = name ? name + lines + gone : `commit ${item.commit.slice(0, 10)}`;
  if (isElsewhere) return html`<span class="muted" title=${item.path}>${text}</span>`;
  return html`<a class="cite" href=${href(to)} title=${item.path}>${text}</a>`;
}

/** Its other props are those of `List`. */
export function Hits({ hits, brief = false, ...list }) {
  return html`<${List} ...${list} items=${hits} style="hits">${(hit) => html`<${Hit} hit=${hit} brief=${brief} />`}<//>`;
}

function Hit({ hit, brief }) {
  const to = hit.isElsewhere ? null : target(hit);
  const facts = [
    hit.kind === "entity" ? (hit.type ?? "knowledge") : hit.kind,
    person(hit.author),
    day(hit.time),
  ];
  const cut = hit.kind === "file" ? hit.title.lastIndexOf("/") : -1;
  if (cut > 0) facts[0] = hit.title.slice(0, cut);
  if (hit.kind === "symbol") facts.push(hit.path);
  if (hit.link_confidence) facts.push(`link ${percent(hit.link_confidence)} sure`);
  return html`<a class="hit" href=${to && href(to)}>
    <span class="dot ${hit.kind}" />
    <span class="body">
      <strong><${Prose} text=${hit.title.slice(cut + 1)} /></strong>
      ${!brief && hit.snippet !== hit.title && html`<span class="snippet"><${Prose} text=${hit.snippet} /></span>`}
      <small>${facts.filter(Boolean).join(" · ")} <${Marks} hit=${hit} /></small>
    </span>
  </a>`;
}

export function Marks({ hit }) {
  const [outcome, tone] = OUTCOMES[hit.outcome] ?? [];
  return html`${hit.repository && html`<${Badge}>${hit.repository}<//>`}
    ${outcome && html`<${Badge} tone=${tone}>${outcome}<//>`}
    ${hit.superseded_by && html`<${Badge} tone="bad" title="By ${hit.superseded_by}">superseded<//>`}
    ${hit.stale && html`<${Badge} tone="fair" title="Its code has changed since">stale<//>`}
    ${hit.evidence?.some((item) => item.gone) && html`<${Badge} title="It is read from the log">file gone<//>`}
    <${Private} when=${hit.private} />
    ${hit.confidence === "guessed" && html`<${Badge}>guessed<//>`}`;
}

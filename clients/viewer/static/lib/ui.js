// Small parts that every view uses. Preact sets users' text as text, never as markup.
import { h, htm, useRef, useState } from "../libraries.min.js";
import { call, refresh, useQuery } from "./api.js";
import { go, href, isChat, target, useRoute } from "./route.js";

export const html = htm.bind(h);

const OUTCOMES = {
  fixed: ["fixed", "good"],
  failed: ["not fixed", "bad"],
  unknown: ["unconfirmed", ""],
};

// After these, the daemon may or may not have written.
const UNANSWERED = ["lost", "timeout", "stopping"];

export const number = (value) => value.toLocaleString("en");
export const counted = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const day = (time) => time?.slice(0, 10) ?? "";
export const minute = (time) => time?.slice(0, 16).replace("T", " ") ?? "";
export const person = (author) => author?.replace(/ <.*/, "") ?? "";
/** Rounded as it is shown, so that a bar that reads 80% is green. */
export const level = (share) => {
  const shown = Math.round(100 * share);
  return shown >= 80 ? "good" : shown >= 50 ? "fair" : "bad";
};

/** Plain text, in which `backticks` mark code. */
export function Prose({ text }) {
  return text.split(/`([^`\n]+)`/).map((part, n) => (n % 2 ? html`<code>${part}</code>` : part));
}

export function Badge({ tone = "", children, title }) {
  return html`<span class="badge ${tone}" title=${title}>${children}</span>`;
}

export function Private({ when }) {
  const title = "It is only in this clone";
  return when ? html` <${Badge} tone="private" title=${title}>private<//>` : null;
}

export function Meter({ share, label }) {
  return html`<span class="meter ${level(share)}" role="meter" aria-label=${label}
    aria-valuenow=${Math.round(100 * share)}><i style=${{ width: percent(share) }} /></span>`;
}

export function Empty({ title, children }) {
  return html`<div class="empty"><h3>${title}</h3><p>${children}</p></div>`;
}

export function Failure({ error }) {
  const isPassing = error.code === "indexing";
  return html`<p class="notice ${isPassing ? "" : "bad"}" role=${isPassing ? "status" : "alert"}>
    <${Prose} text=${error.message} /></p>`;
}

/** Calls its child with the answer, once there is one. */
export function Answer({ of, children }) {
  if (of.error) return html`<${Failure} error=${of.error} />`;
  if (!of.data) return html`<p class="muted loading" role="status">Loading…</p>`;
  return children(of.data);
}

export function Notes({ notes }) {
  return notes?.map((note) => html`<p class="notice"><${Prose} text=${note} /></p>`);
}

export function Section({ title, count, children }) {
  if (count === 0) return null;
  return html`<section><h3>${title} ${count > 1 && html`<small>${number(count)}</small>`}</h3>
    ${children}</section>`;
}

export function Tabs({ names, chosen, onChoose }) {
  return html`<div class="tabs" role="tablist">${names.map(
    (name) => html`<button role="tab" aria-selected=${name === chosen}
      onClick=${() => onChoose(name)}>${name}</button>`,
  )}</div>`;
}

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

export function Hits({ hits, brief = false, first = Infinity }) {
  const list = (some) =>
    html`<ul class="hits">${some.map((hit) => html`<li><${Hit} hit=${hit} brief=${brief} /></li>`)}</ul>`;
  const rest = hits.slice(first);
  return html`${list(hits.slice(0, first))}
    ${rest.length > 0 && html`<details><summary class="muted">${number(rest.length)} more</summary>${list(rest)}</details>`}`;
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

/**
 * Runs one write at a time, and keeps what the last one said. One that got no answer is tried
 * again under the same id, so it counts once.
 */
export function useWriter() {
  const [state, setState] = useState({});
  const open = useRef({});
  const write = async (op, args = {}) => {
    if (open.current.isUnderWay) return null;
    const sent = JSON.stringify([op, args]);
    const requestId =
      open.current.sent === sent ? open.current.requestId : crypto.randomUUID().replaceAll("-", "");
    open.current = { isUnderWay: true };
    setState({ busy: true });
    const outcome = await call(op, args, { requestId }).then(
      (reply) => ({ reply }),
      (error) => ({ error }),
    );
    open.current = UNANSWERED.includes(outcome.error?.code) ? { sent, requestId } : {};
    setState(outcome);
    refresh();
    return outcome.reply ?? null;
  };
  return [state, write];
}

/** The second click of a double click does nothing, even on a button that the first one brought. */
export function WriteButton({ onClick, children, ...rest }) {
  const once = (event) => (event.detail > 1 ? event.preventDefault() : onClick?.());
  return html`<button ...${rest} onClick=${once}>${children}</button>`;
}

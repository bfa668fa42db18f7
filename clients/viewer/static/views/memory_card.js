// One lesson, rule, entity or chat in the Memory view.
import { Story } from "../details/lesson.js";
import { Told } from "../lib/mentions.js";
import { Confirmed, Tending } from "../details/tending.js";
import { Cited } from "../lib/evidence.js";
import { beyond, counted, day, html, person } from "../lib/format.js";
import { Marks } from "../lib/hits.js";
import { href, target, useRoute } from "../lib/route.js";
import { Badge, Prose } from "../lib/ui.js";

const NAMES = { lesson: "Lesson", rule: "Rule", session: "Chat" };

export function MemoryCard({ hit }) {
  const isChat = hit.kind === "session";
  const to = isChat ? { node: `chat:${hit.path}`, lines: null } : target(hit);
  const isOpen = useRoute().get("node") === to.node;
  return html`<article class="card ${isOpen ? "open" : ""}" data-id=${hit.id}>
    <h4><a href=${href(to)}><${Prose} text=${hit.title} /></a></h4>
    <${Traits} hit=${hit} />
    ${hit.kind === "lesson" ? html`<${Story} hit=${hit} />` : !isChat && html`<${Opening} hit=${hit} to=${to} />`}
    ${!isChat && html`<${Cited} name="cited.${hit.id}" page=${8} items=${placesOf(hit)} />`}
    <${Tending} id=${hit.id} path=${hit.path} shared=${hit.shared} confirmed=${hit.confirmed && !hit.stale} />
  </article>`;
}

/** Its evidence, and then the files that it is about. */
function placesOf({ evidence, about = [] }) {
  const paths = new Set(about.map((place) => place.split(":", 1)[0]));
  return [...evidence.filter(target), ...[...paths].map((path) => ({ path }))];
}

function Traits({ hit }) {
  const facts = [
    day(hit.time),
    person(hit.author),
    hit.kind === "session" && hit.snippet,
    hit.count > 1 && `said in ${counted(hit.count, "chat")}`,
  ];
  return html`<div class="row wrap">
    ${hit.new && html`<${Badge} tone="accent">new<//>`}
    <${Badge}>${NAMES[hit.kind] ?? hit.type}<//>
    <${Marks} hit=${hit} />
    ${hit.shared && html`<${Badge}>${hit.shared === "partly" ? "partly shared" : "shared"}<//>`}
    <${Confirmed} when=${hit.confirmed} />
    <small>${facts.filter(Boolean).join(" · ")}</small>
  </div>`;
}

/** A hit has only how a rule or an entity begins. */
function Opening({ hit, to }) {
  const isPart = hit.kind === "entity" || hit.snippet.endsWith("…");
  return html`<p>${beyond(hit.title, hit.snippet) && html`<${Told} text=${hit.snippet} of=${hit} chars=${600} /> `}
    ${isPart && html`<a class="mention" href=${href(to)}>Read all of it</a>`}</p>`;
}

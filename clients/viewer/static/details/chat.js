// A transcript, opened at the cited turn.
import { useEffect, useRef, useState } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { counted, html, minute, number } from "../lib/format.js";
import { Mentions } from "../lib/mentions.js";
import { go, href, useRoute } from "../lib/route.js";
import { Answer, Failure, Private } from "../lib/ui.js";
import { inMemory } from "../views/memory_filters.js";
import { Observations } from "./entity.js";
import { Tending } from "./tending.js";

const TOOL_BLOCKS = { call: "Tool call", output: "Output", thinking: "Thinking" };
const [BEFORE, PAGE] = [4, 30];

export function ChatDetails({ name, when, lines }) {
  const route = useRoute();
  const line = lines?.[0] || 1;
  // Another citation starts afresh.
  const key = (side) => `more.${side}.${line}`;
  const before = Number(route.get(key("earlier"))) || BEFORE;
  const limit = Number(route.get(key("later"))) || PAGE;
  const chat = useQuery("chat", { path: name, line, before, limit, ...when }, { keep: true });
  const rest = (side, shown, left) =>
    html`<${Rest} side=${side} left=${left} onShow=${(more) => go({ [key(side)]: shown + more }, { replace: true })} />`;
  return html`<${Answer} of=${chat}>${(data) => html`
    <${Heading} ...${data} canTend=${!when.as_of} />
    ${rest("earlier", before, data.earlier)}
    <${Turns} chat=${data} lines=${lines} when=${when} />
    ${rest("later", limit, data.later)}`}<//>`;
}

function Heading({ path, title, session, noted, canTend, private: isPrivate }) {
  return html`<p class="muted">Chat · ${path}<${Private} when=${isPrivate} /></p>
    <h2>${title}</h2>
    ${noted && html`<${Observations} entity=${noted} />`}
    ${
      canTend &&
      html`<${Tending} id=${session} path=${path} shared=${noted?.private === false && "wholly"}
      onDismissed=${() => go({ node: null, lines: null })} />`
    }
    <p><a href=${href(inMemory({ file: path }))}>What was drawn from it</a></p>`;
}

function Rest({ side, left, onShow }) {
  if (!left) return null;
  return html`<p class="row wrap more"><small>${counted(left, `${side} turn`)}</small>
    ${left > PAGE && html`<button onClick=${() => onShow(PAGE)}>Show ${PAGE} ${side}</button>`}
    <button onClick=${() => onShow(left)}>Show all ${side}</button></p>`;
}

function Turns({ chat: { path, turns, earlier, about }, lines, when }) {
  const isCited = (turn) => lines && turn.lines[0] <= lines[1] && lines[0] <= turn.lines[1];
  const first = turns.find(isCited);
  const cited = useRef();
  useEffect(() => void cited.current?.scrollIntoView({ block: "start" }), [first?.lines[0]]);
  return turns.map(
    (turn, n) => html`<article key=${earlier + n} ref=${turn === first ? cited : undefined}
        class="turn ${turn.role} ${isCited(turn) ? "cited" : ""}">
      <${Turn} turn=${turn} about=${about} wholly=${{ path, turn: earlier + n, ...when }} /></article>`,
  );
}

/** `wholly` asks for this turn with nothing left out. */
function Turn({ turn, about, wholly }) {
  const [wantsAll, setWantsAll] = useState(false);
  const whole = useQuery("chat", wantsAll ? wholly : null);
  const { blocks } = whole.data?.turns[0] ?? turn;
  const facts = [`line ${number(turn.lines[0])}`, minute(turn.time)].filter(Boolean);
  return html`<small><strong>${turn.role}</strong> · ${facts.join(" · ")}</small>
    ${blocks.map((block) => html`<${Block} ...${block} about=${about} onRest=${() => setWantsAll(true)} />`)}
    ${whole.error && html`<${Failure} error=${whole.error} />`}`;
}

function Block({ kind, text, left_out: leftOut, about, onRest }) {
  const rest =
    leftOut > 0 &&
    html`<button class="link" onClick=${onRest}>Show the other ${counted(leftOut, "character")}</button>`;
  if (kind !== "prose") {
    const opening = text.slice(0, 160).replace(/<\/?summary>|\*\*|Tool use: /g, "");
    return html`<details><summary>${TOOL_BLOCKS[kind]} <span class="muted">${opening}</span></summary>
      <pre>${text}</pre>${rest}</details>`;
  }
  const draw = (part, n) =>
    n % 2
      ? html`<pre>${part}</pre>`
      : html`<p><${Mentions} of=${{ about }} text=${part.replaceAll("**", "").trim()} /></p>`;
  return html`${text.split(/^```.*\n?/m).map(draw)}${rest}`;
}

// A transcript, opened at the cited turn.
import { useEffect, useRef } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { go } from "../lib/route.js";
import { counted, html, minute } from "../lib/format.js";
import { Answer, Prose } from "../lib/ui.js";

const TOOL_BLOCKS = { call: "Tool call", output: "Output", thinking: "Thinking" };

export function ChatDetails({ name, when, lines }) {
  const chat = useQuery("chat", { path: name, line: lines?.[0] || 1, limit: 30, ...when });
  const cited = useRef();
  useEffect(
    () => cited.current?.scrollIntoView({ block: "start" }),
    [Boolean(chat.data), lines?.[0]],
  );
  const moveTo = (turn) => go({ lines: `${turn.lines[0]}-${turn.lines[0]}` }, { replace: true });
  const isCited = (turn) => lines && turn.lines[0] <= lines[1] && lines[0] <= turn.lines[1];
  return html`<${Answer} of=${chat}>${({ title, turns, earlier, later }) => html`
    <p class="muted">Chat · ${name}</p><h2>${title}</h2>
    ${earlier > 0 && html`<button onClick=${() => moveTo(turns[0])}>${counted(earlier, "earlier turn")}</button>`}
    ${turns.map(
      (
        turn,
      ) => html`<article key=${turn.lines[0]} class="turn ${turn.role} ${isCited(turn) ? "cited" : ""}"
        ref=${turn === turns.find(isCited) ? cited : undefined}>
      <small><strong>${turn.role}</strong> · line ${turn.lines[0]} · ${minute(turn.time)}</small>
      ${turn.blocks.map((block) => html`<${Block} ...${block} />`)}
    </article>`,
    )}
    ${later > 0 && html`<button onClick=${() => moveTo(turns.at(-1))}>${counted(later, "later turn")}</button>`}`}<//>`;
}

function Block({ kind, text, left_out: leftOut }) {
  const rest = leftOut > 0 && `\n… and ${counted(leftOut, "more character")}`;
  if (kind !== "prose") {
    return html`<details><summary>${TOOL_BLOCKS[kind]} <span class="muted">${text.slice(0, 160).replace(/<\/?summary>|\*\*|Tool use: /g, "")}</span></summary><pre>${text}${rest}</pre></details>`;
  }
  const parts = text
    .split(/^```.*\n?/m)
    .map((part, n) =>
      n % 2
        ? html`<pre>${part}</pre>`
        : html`<p><${Prose} text=${part.replaceAll("**", "").trim()} /></p>`,
    );
  return html`${parts}${rest}`;
}

// The one box. It takes words, a question or a whole pasted error.
import { asking, useAsked } from "../lib/asked.js";
import { html } from "../lib/format.js";
import { go, useRoute } from "../lib/route.js";

export function Box() {
  const route = useRoute();
  const { text } = useAsked("q");
  const ask = ({ target }) => {
    const place = { view: "graph", node: null, lines: null, tour: null };
    go({ ...place, ...asking("q", target.value) }, { replace: route.has("q") });
  };
  const onKey = (event) => {
    const leaves = event.key === "Enter" || (event.key === "ArrowDown" && !text.includes("\n"));
    if (!leaves || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    // While an answer is on its way, the hits on show are about to go.
    const first = document.querySelector("#results[aria-busy=false] :is(.hit, .card) a[href]");
    (first ?? document.querySelector("#results"))?.focus();
  };
  return html`<textarea id="search" rows="1" wrap="off" aria-label="Search" spellcheck=${false}
    placeholder="Search, ask, or paste an error   /" value=${text} onInput=${ask} onKeyDown=${onKey} />`;
}

// The one box.
import { html } from "../lib/format.js";
import { go, useRoute } from "../lib/route.js";

export function Box() {
  const route = useRoute();
  const ask = (q) =>
    go({ view: "graph", node: null, lines: null, tour: null, q }, { replace: route.has("q") });
  const onKey = (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    document.querySelector("aside .hit a")?.focus();
  };
  return html`<input id="search" type="search" placeholder="Search code, commits, chats and knowledge   /"
    aria-label="Search" autocomplete="off" value=${route.get("q") ?? ""}
    onInput=${(event) => ask(event.target.value)} onKeyDown=${onKey} />`;
}

// The frame: the header, the chosen view, and the keys that work everywhere.
import { render } from "./libraries.min.js";
import { useQuery } from "./lib/api.js";
import { useChatTitles } from "./lib/evidence.js";
import { focusContent, useKeptFocus } from "./lib/focus.js";
import { connect } from "./lib/live.js";
import { go, href, useRoute } from "./lib/route.js";
import { store, useStore } from "./lib/store.js";
import { switchTheme } from "./lib/theme.js";
import { html, number } from "./lib/format.js";
import { Badge } from "./lib/ui.js";
import { Box } from "./views/box.js";
import { Outage } from "./outage.js";
import { Explore } from "./views/explore.js";
import { Impact } from "./views/impact.js";
import { Lessons } from "./views/lessons.js";
import { Memory } from "./views/memory.js";
import { Time } from "./views/time.js";
import { Workflow } from "./views/workflow.js";

const VIEWS = {
  graph: Explore,
  time: Time,
  impact: Impact,
  lessons: Lessons,
  workflow: Workflow,
  memory: Memory,
};
const LINKS = {
  connecting: ["Connecting", ""],
  live: ["Live", "good"],
  stopped: ["Daemon stopped", "fair"],
  lost: ["No server", "bad"],
};
const project = document.querySelector("meta[name=project]").content;
const switchTo = (view) => ({ view, node: null, lines: null, q: null, tour: null, step: null });

function closePanel() {
  if (store.address.has("node")) go({ node: null, lines: null });
  else if (store.address.has("step")) go({ step: null });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target.matches(
    "input:not([type=range], [type=checkbox]), textarea, select",
  );
  const view = Object.keys(VIEWS)[event.key - 1];
  if (event.key === "Escape" && isTyping) event.target.blur();
  else if (event.key === "Escape") closePanel();
  else if (isTyping) return;
  else if (event.key === "/") document.querySelector("#search").focus();
  else if (view) go(switchTo(view));
  else return;
  event.preventDefault();
}

function Header({ view, status }) {
  const [link, tone] = LINKS[useStore("link")];
  const pending = Object.keys(status?.pending ?? {}).filter((name) => status.progress[name]);
  return html`<header>
    <button class="skip" onClick=${focusContent}>Skip to the content</button>
    <h1 title=${project}><span class="logo" /><span>${project}</span></h1>
    <nav aria-label="Views">${Object.keys(VIEWS).map(
      (name, n) => html`<a href=${href(switchTo(name))} aria-current=${name === view && "page"}
        title="Key ${n + 1}">${name[0].toUpperCase()}${name.slice(1)}</a>`,
    )}</nav>
    <${Box} />
    ${pending.map((name) => html`<${Badge} tone="fair">Indexing ${name}: ${number(status.pending[name])} left<//>`)}
    ${
      status?.head &&
      html`<span class="branch muted" title=${status.branch ?? status.head}>
      ${status.branch ?? status.head.slice(0, 10)}${status.freshness === "dirty" && " · edited"}</span>`
    }
    <span id="link" role="status"><${Badge} tone=${tone}>${link}<//></span>
    <button class="quiet" onClick=${switchTheme}>${useStore("dark") ? "Light" : "Dark"}</button>
  </header>`;
}

function App() {
  const asked = useRoute().get("view");
  const view = Object.hasOwn(VIEWS, asked) ? asked : "graph";
  const status = useQuery("status").data;
  useKeptFocus();
  useChatTitles();
  return html`<${Header} view=${view} status=${status} /><${Outage} /><${VIEWS[view]} status=${status} />`;
}

addEventListener("keydown", onKey);
connect();
document.body.replaceChildren();
render(html`<${App} />`, document.body);

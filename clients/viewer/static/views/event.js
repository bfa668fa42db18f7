// One event of the log, which opens to its whole body.
import { useQuery } from "../lib/api.js";
import { html, minute } from "../lib/format.js";
import { go, href, toggled, useRoute } from "../lib/route.js";
import { Answer, Long, Private } from "../lib/ui.js";

const BODY_CHARS = 2000;
const JSON_STRING = /("(?:[^"\\\n]|\\.)*")/;

export function Event({ position, type, occurred, gist, about, private: isPrivate }) {
  const opened = useRoute().getAll("event");
  const isOpen = opened.includes(String(position));
  const toggle = () => go({ event: toggled(opened, String(position)) }, { replace: true });
  return html`<button class="link" aria-expanded=${isOpen} onClick=${toggle}>${position} ${type}</button>
    ${" "}<small>${minute(occurred)}</small><${Private} when=${isPrivate} />
    <div>${gist}</div>
    <div class="inline">${about.map((named) => html`<${NameLink} ...${named}>${named.label}<//>`)}</div>
    ${isOpen && html`<${Body} position=${position} />`}`;
}

function NameLink({ node, lines, as_of: asOf, children }) {
  const to = { node, lines: lines?.join("-"), ...(asOf && { t: asOf }) };
  return html`<a class="cite ${/^(chat|entity|lesson|rule):/.test(node) ? "worded" : ""}" href=${href(to)}>${children}</a>`;
}

function Body({ position }) {
  const opened = useQuery("event", { position });
  return html`<${Answer} of=${opened}>${({ event, named }) => {
    const bySpelling = new Map(Object.entries(named).map(([key, to]) => [JSON.stringify(key), to]));
    const linked = (part) =>
      bySpelling.has(part) ? html`<${NameLink} ...${bySpelling.get(part)}>${part}<//>` : part;
    const Json = ({ text }) => text.split(JSON_STRING).map(linked);
    return html`<small>Recorded ${minute(event.recorded)} · ${event.visibility} · chain <code>${event.chain}</code></small>
      <pre><${Long} text=${JSON.stringify(event.body, null, 1)} chars=${BODY_CHARS} as=${Json} /></pre>`;
  }}<//>`;
}

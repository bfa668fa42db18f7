// Paste an error, and see what fixed it before.
import { LessonCard } from "../details/lesson.js";
import { Details } from "../details/panel.js";
import { useState } from "../libraries.min.js";
import { useQuery } from "../lib/api.js";
import { go, reach, useRoute } from "../lib/route.js";
import { html } from "../lib/format.js";
import { Hits, OrgSwitch, useLocated } from "../lib/hits.js";
import { Answer, Empty, Notes, Section } from "../lib/ui.js";

// A longer log would not fit in a link.
const MOST_LINKED_CHARS = 4000;

export function Lessons({ status }) {
  const route = useRoute();
  const [log, setLog] = useState(null);
  const text = route.get("error") ?? log;
  const recalled = useLocated(useQuery("recall", text ? { text, ...reach(route) } : null));
  const patterns = useQuery("patterns", text ? null : {});
  const brief = useQuery("brief", text ? null : { limit: 20 });
  const ask = (event) => {
    event.preventDefault();
    const typed = event.currentTarget.elements.error.value.trim();
    setLog(typed);
    go({ error: typed.length <= MOST_LINKED_CHARS && typed, node: null });
  };
  const onKey = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && ask(event);
  const known = (brief.data?.results ?? []).filter((hit) => hit.kind === "lesson");
  return html`<main class="split">
    <div class="page">
      <h2>Have we hit this before?</h2>
      <form onSubmit=${ask} onKeyDown=${onKey}>
        <textarea name="error" rows="5" aria-label="An error, a log or a question" spellcheck=${false}
          placeholder="Paste an error or a whole CI log, or ask a question" defaultValue=${text ?? ""} />
        <div class="row"><button class="primary">Recall</button><small class="grow">Ctrl+Enter</small>
          <${OrgSwitch} status=${status} /></div>
      </form>
      ${
        text
          ? html`<${Answer} of=${recalled}>${(data) => html`<${Recalled} ...${data} />`}<//>`
          : html`
        <${Cards} title="Lessons for this branch" hits=${known.slice(0, 4)} />
        <${Cards} title="What recurs" hits=${patterns.data?.results ?? []} />
        ${
          patterns.data?.results.length === 0 &&
          brief.data &&
          !known.length &&
          html`<${Empty} title="Nothing recurs yet">
          Lessons are drawn from chats and commits, and <code>loregraph capture</code> records a test report.<//>`
        }`
      }
    </div>
    ${route.get("node") && html`<${Details} key=${route.get("node")} id=${route.get("node")} />`}
  </main>`;
}

function Cards({ title, hits }) {
  return html`<${Section} title=${title} count=${hits.length}>${hits.map((hit) => html`<${LessonCard} hit=${hit} />`)}<//>`;
}

function Recalled({ results, notes, pending }) {
  const [title, why] = Object.keys(pending).length
    ? ["None found so far", "Indexing is under way, so ask again in a moment."]
    : ["Nothing is known about this", "No lesson, chat or commit here is about it."];
  const others = results.filter((hit) => hit.kind !== "lesson");
  return html`<${Notes} notes=${notes} />
    ${!results.length && html`<${Empty} title=${title}>${why}<//>`}
    <${Cards} title="Fixes" hits=${results.filter((hit) => hit.kind === "lesson")} />
    <${Section} title="Where it came up" count=${others.length}><${Hits} name="lessons" hits=${others} /><//>`;
}

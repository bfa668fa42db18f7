// Paste an error, and see what fixed it before.
import { LessonCard } from "../details/lesson.js";
import { Details } from "../details/panel.js";
import { asking, CutNotice, useAsked } from "../lib/asked.js";
import { Form } from "../lib/form.js";
import { html } from "../lib/format.js";
import { OrgSwitch, useLocated } from "../lib/hits.js";
import { List, useListed } from "../lib/list.js";
import { go, reach, useRoute } from "../lib/route.js";
import { Answer, Empty, Notes, Section } from "../lib/ui.js";
import { Answers, ANSWERS_PAGE, Leads, nothingKnown } from "./recalled.js";

const CARDS_PAGE = 4;

export function Lessons({ status }) {
  const node = useRoute().get("node");
  const { text, isCut } = useAsked("error");
  return html`<main class="split">
    <div class="page">
      <h2>Have we hit this before?</h2>
      <${Question} text=${text} status=${status} /><${CutNotice} when=${isCut} />
      ${text ? html`<${Recalled} text=${text} />` : html`<${Unasked} />`}
    </div>
    ${node && html`<${Details} key=${node} id=${node} />`}
  </main>`;
}

function Question({ text, status }) {
  const ask = ({ error }) => go({ ...asking("error", error.trim()), node: null });
  return html`<${Form} name="recall" initial=${{ error: text }} onSubmit=${ask}>${(field) => html`
    <textarea ...${field("error")} rows="5" aria-label="An error, a log or a question"
      spellcheck=${false} placeholder="Paste an error or a whole CI log, or ask a question" />
    <div class="row"><button class="primary">Recall</button><small class="grow">Ctrl+Enter</small>
      <${OrgSwitch} status=${status} /></div>`}<//>`;
}

function Recalled({ text }) {
  const asked = { text, ...reach(useRoute()) };
  const recalled = useLocated(useListed("recall", asked, ["answers"], { page: ANSWERS_PAGE }));
  return html`<${Answer} of=${recalled}>${(data) => html`
    ${!data.results.length && html`<${Empty} title=${nothingKnown(data)}>No lesson, chat or commit is believed to answer it.<//>`}
    <${Answers} name="answers" recalled=${data} />
    <${Leads} name="leads" hits=${data.leads} />
    <${Notes} notes=${data.notes} />`}<//>`;
}

function Unasked() {
  const options = { page: CARDS_PAGE };
  const patterns = useListed("patterns", {}, ["recurring"], options);
  const newest = useListed("list", { kind: "lesson" }, ["newest"], options);
  if ([patterns, newest].every((one) => one.data?.results.length === 0))
    return html`<${Empty} title="Nothing recurs yet">
      Lessons are drawn from chats and commits, and <code>loregraph capture</code> records a test report.<//>`;
  return html`<${Cards} name="recurring" title="What recurs" of=${patterns} />
    <${Cards} name="newest" title="Newest lessons" of=${newest} />`;
}

function Cards({ name, title, of }) {
  const draw = (hit) => html`<${LessonCard} hit=${hit} />`;
  return html`<${Answer} of=${of}>${({ results, total, truncated }) =>
    results.length > 0 &&
    html`<${Section} title=${title}>
      <${List} name=${name} items=${results} total=${total} hasMore=${truncated && !total}
        page=${CARDS_PAGE}>${draw}<//><//>`}<//>`;
}

// A commit: its whole message, its files, and the chats and lessons that belong to it.
import { html, minute, person } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { List, useListed } from "../lib/list.js";
import { ChangedFile, fileAt } from "../lib/places.js";
import { href, target } from "../lib/route.js";
import { Answer, Notes, Section } from "../lib/ui.js";
import { Mentions } from "../lib/mentions.js";

export function CommitDetails({ name, when }) {
  const found = useListed("commit", { revision: name }, ["commit.chats", "commit.knowledge"]);
  return html`<${Answer} of=${found}>${(commit) => html`<${Commit} commit=${commit} isPast=${Boolean(when.as_of)} />`}<//>`;
}

function Commit({ commit, isPast }) {
  const { commit: sha, message, mentions, parents, files, totals } = commit;
  const [subject] = message.split("\n", 1);
  const body = message.slice(subject.length).replace(/^\n+/, "");
  const list = (key) => ({ name: `commit.${key}`, hits: commit[key], total: totals[key] });
  const named = {
    evidence: mentions.map((commit) => ({ commit })),
    about: files.filter((file) => file.is_present).map((file) => file.path),
  };
  const then = { view: "time", t: sha, since: parents[0]?.commit, node: null };
  return html`<p class="muted">Commit <code title=${sha}>${sha.slice(0, 10)}</code></p>
    <h2><${Mentions} text=${subject || "(no message)"} of=${named} /></h2>
    ${body && html`<p class="message"><${Mentions} text=${body} of=${named} /></p>`}
    <${Facts} ...${commit} />
    <a href=${href(then)}>See the graph as it then was</a>
    <${Notes} notes=${commit.notes} />
    <${Section} title="Chats that led to it" count=${totals.chats}><${Hits} ...${list("chats")} /><//>
    <${Section} title="Learnt from it" count=${totals.knowledge}><${Hits} ...${list("knowledge")} /><//>
    <${Section} title=${parents.length > 1 ? "Files, against its first parent" : "Files"} count=${files.length}>
      <${List} name="commit.files" items=${files} page=${30}>${(file) => html`<${File} file=${file} commit=${commit} isPast=${isPast} />`}<//>
    <//>`;
}

function Facts({ author, authored, committer, committed, parents }) {
  const who = (name, time) => html`<dd title=${name}>${person(name)}, ${minute(time)}</dd>`;
  const isOwn = author === committer && authored === committed;
  const parent = (hit) =>
    html`<dt>Parent</dt><dd><a href=${href(target(hit))}>${hit.title || hit.commit.slice(0, 10)}</a></dd>`;
  return html`<dl class="facts">
    <dt>Author</dt>${who(author, authored)}
    ${!isOwn && html`<dt>Committer</dt>${who(committer, committed)}`}
    ${parents.map(parent)}
  </dl>`;
}

/** One that is gone opens as this commit left it, or as it was before. */
function File({ file, commit, isPast }) {
  const before = (path) => fileAt(path, `${commit.commit}^`);
  const after = (path) =>
    file.is_present && !isPast ? target({ path }) : fileAt(path, commit.commit);
  return html`<${ChangedFile} ...${file} before=${before} after=${after} />`;
}

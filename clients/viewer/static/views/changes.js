// What differs between two moments.
import { html } from "../lib/format.js";
import { Hits } from "../lib/hits.js";
import { List } from "../lib/list.js";
import { ChangedFile } from "../lib/places.js";
import { target, useRoute } from "../lib/route.js";
import { Empty, Notes, Section } from "../lib/ui.js";

export const LISTS = {
  "commit.added": "Commits",
  "commit.removed": "Commits that only “Since” has",
  "entity.added": "Added knowledge",
  "entity.changed": "Changed knowledge",
  "entity.removed": "Removed knowledge",
  "session.added": "New chats",
  "session.changed": "Chats that changed",
  "session.removed": "Chats that only “Since” has",
};

export function Changes({ start, files, lists, totals, notes, isLoading }) {
  // What is gone by the moment on show opens at the moment that had it.
  const then = { t: useRoute().get("since") ?? start.stop?.commit };
  const sides = {
    before: (path) => ({ ...target({ path }), ...then }),
    after: (path) => target({ path }),
  };
  const names = Object.keys(LISTS).filter((name) => lists[name]);
  if (!names.length && !files.length)
    return html`<${Empty} title="Nothing changed">Move the two sliders further apart.<//>`;
  const listed = (name) => html`<${Section} title=${LISTS[name]} count=${totals[name]}>
    <${Hits} name=${name} hits=${lists[name]} total=${totals[name]} brief=${name.startsWith("commit")}
      at=${name.endsWith("removed") ? then : {}} /><//>`;
  return html`<div id="changes" aria-busy=${Boolean(isLoading)}><${Notes} notes=${notes} />
    <${Section} title="Files" count=${files.length}>
      <${List} name="files" items=${files}>${(file) => html`<${ChangedFile} ...${file} ...${sides} />`}<//>
    <//>
    ${names.map(listed)}</div>`;
}

// A file that is not there: what became of it, and the way to its last version.
import { day, html } from "../lib/format.js";
import { fileAt } from "../lib/places.js";
import { href, target } from "../lib/route.js";

export function Gone({ path, commit, renamed_to: newPath }) {
  return html`<h2>${path}</h2>
    <p>It was ${newPath ? "renamed" : "deleted"} on ${day(commit.time)}, in${" "}
      <a class="mention" href=${href(target(commit))}>${commit.title}</a></p>
    ${newPath && html`<p>Its latest name is <a class="mention" href=${href(target({ path: newPath }))}>${newPath}</a></p>`}
    <p><a href=${href(fileAt(path, `${commit.commit}^`))}>See it as it last was</a></p>`;
}

// Files and symbols in a list, each with why it is there and the lines that show it.
import { Told } from "./mentions.js";
import { Evidence } from "./evidence.js";
import { html } from "./format.js";
import { Marks } from "./hits.js";
import { List } from "./list.js";
import { href, target } from "./route.js";
import { Badge, Path, Prose, Section } from "./ui.js";

const TONES = { added: "good", changed: "fair", renamed: "accent", deleted: "bad" };

/**
 * `opens` gives a hit's address, and `says` draws what stands under its title. `about` are the files
 * that its words may name. The other props are those of `List`.
 */
export function Places({ hits, opens = target, says: Says = Reason, about, ...list }) {
  const draw = (hit) => html`<div class="place">
    <a href=${href(opens(hit))}><${Path} of=${hit.title} /></a> <${Marks} hit=${hit} />
    <${Says} hit=${hit} to=${opens(hit)} about=${about} list="${list.name}.${hit.title}" /></div>`;
  return html`<${List} ...${list} items=${hits}>${draw}<//>`;
}

export function Reason({ hit, to, about, list }) {
  const { path, snippet, symbols, evidence } = hit;
  const cited = symbols ? [] : evidence.filter((item) => item.lines);
  const use = ({ name, lines }) =>
    html`<a class="cite" href=${href(target({ path, lines }))}>${name ? `${name}:` : "line "}${lines[0]}</a>`;
  return html`<small><${Told} text=${snippet} of=${{ about }} whole=${symbols ? null : to} /> ${cited.map((item) => html`<${Evidence} item=${item} />`)}</small>
    ${symbols && html`<${List} name=${list} items=${symbols} page=${6} style="inline">${use}<//>`}`;
}

/** What opens a file or a chat as a commit had it. */
export function fileAt(path, revision) {
  return { view: "time", t: revision, since: null, ...target({ path }) };
}

/** A row of `git diff --name-status`. `before` and `after` give a path's address on either side. */
export function ChangedFile({ change, path, old_path: oldPath, before, after }) {
  return html`<span class="changed-file"><${Badge} tone=${TONES[change]}>${change}<//>${" "}
    <span><a href=${href((change === "deleted" ? before : after)(path))}><${Path} of=${path} /></a>
      ${oldPath && html` <small>from <a href=${href(before(oldPath))}><${Path} of=${oldPath} /></a></small>`}</span></span>`;
}

export function Unread({ name, title, answer, page }) {
  const total = answer.totals.unread;
  const draw = ({ path, message }) => html`<div class="place">
    <a href=${href(target({ path }))}><${Path} of=${path} /></a><small><${Prose} text=${message} /></small></div>`;
  return html`<${Section} title=${title} count=${total}>
    <${List} name=${name} items=${answer.unread} total=${total} page=${page}>${draw}<//><//>`;
}

// Files and symbols in a list, each with why it is there and the lines that show it.
import { html } from "./format.js";
import { Evidence, Marks } from "./hits.js";
import { List } from "./list.js";
import { href, target } from "./route.js";
import { Long, Prose, Section } from "./ui.js";

/**
 * `opens` gives a hit's address, and `part` draws one of its `symbols`. The other props are those
 * of `List`.
 */
export function Places({ hits, opens = target, part = Use, ...list }) {
  return html`<${List} ...${list} items=${hits}>${(hit) => html`<${Place} hit=${hit} to=${opens(hit)} list=${list.name} part=${part} />`}<//>`;
}

function Place({ hit, to, list, part: Part }) {
  const cited = hit.symbols ? [] : hit.evidence.filter((item) => item.lines);
  return html`<div class="place">
    <a href=${href(to)}>${hit.title}</a> <${Marks} hit=${hit} />
    <small><${Long} text=${hit.snippet} /> ${cited.map((item) => html`<${Evidence} item=${item} />`)}</small>
    ${
      hit.symbols &&
      html`<${List} name="${list}.${hit.title}" items=${hit.symbols} page=${6} style="uses">${(symbol) => html`<${Part} path=${hit.path} ...${symbol} />`}<//>`
    }
  </div>`;
}

function Use({ path, name, lines }) {
  return html`<a class="cite" href=${href(target({ path, lines }))}>${name ? `${name}:` : "line "}${lines[0]}</a>`;
}

/** What opens a file as a commit had it. */
export function fileAt(path, revision) {
  return { view: "time", t: revision, since: null, node: `file:${path}`, lines: null };
}

export function Unread({ name, title, answer, page }) {
  const total = answer.totals.unread;
  return html`<${Section} title=${title} count=${total}>
    <${List} name=${name} items=${answer.unread} total=${total} page=${page}>${({
      path,
      message,
    }) =>
      html`<div class="place"><a href=${href(target({ path }))}>${path}</a><small><${Prose} text=${message} /></small></div>`}<//>
  <//>`;
}

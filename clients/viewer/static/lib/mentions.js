// Text in which the commits and files that its subject cites are links.
import { html } from "./format.js";
import { href, placeTarget, target } from "./route.js";
import { Long, Prose } from "./ui.js";

const SHORTENED = /(…| and [\d,]+ more\.?)$/;

/** What a word names, as far as a hit or an entity tells. An end of a path must fit only one. */
export function mentioned(word, { about = [], evidence = [], isElsewhere }) {
  if (isElsewhere) return null;
  if (/^(lesson|rule):[\da-f]{4,}$/.test(word)) return { node: word, lines: null };
  const cited = word.length >= 7 && evidence.find((item) => item.commit?.startsWith(word));
  if (cited) return target({ commit: cited.commit });
  // A plain word may be a folder's name by chance, but hardly `Makefile`.
  if (!/^[A-Z]|[./]/.test(word)) return null;
  const places = about.filter(
    (place) => `/${place}`.endsWith(`/${word}`) || word.endsWith(`/${place}`),
  );
  return places.length === 1 ? placeTarget(places[0]) : null;
}

export function Mentions({ text, of }) {
  const linked = (part) =>
    part.split(/(\.?\w+(?:[./:-]+\w+)*)/).reduce(
      (pieces, word) => {
        const to = mentioned(word, of);
        if (to) pieces.push(html`<a class="mention" href=${href(to)}>${word}</a>`, "");
        else pieces[pieces.length - 1] += word;
        return pieces;
      },
      [""],
    );
  return html`<${Prose} text=${text} draw=${linked} />`;
}

/** As `Mentions`, folded if it is long. If the daemon has shortened it, the rest is at `whole`. */
export function Told({ text, of, chars, whole }) {
  return html`<${Long} text=${text} chars=${chars} as=${(props) => Mentions({ ...props, of })} />
    ${whole && SHORTENED.test(text) && html` <a class="mention" href=${href(whole)}>Read on</a>`}`;
}

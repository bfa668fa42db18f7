// The one list. It never ends short without saying so, and offering the rest.
import { useLayoutEffect, useRef } from "../libraries.min.js";
import { useQuery } from "./api.js";
import { html, number } from "./format.js";
import { go, useRoute } from "./route.js";

const PAGE = 10;
const MOST_ASKED = 1000;
/** The `most` of a list that is not ranked, which the daemon gives to its end. */
export const ENDLESS = 2 ** 31;

/** How many items of the list with this name are wanted. */
function useLength(name, page) {
  return Math.max(Number(useRoute().get(`more.${name}`)) || 0, page);
}

/** A query whose `limit` is enough for each of these lists. */
export function useListed(op, args, names, { page = PAGE, most = MOST_ASKED, ...options } = {}) {
  const route = useRoute();
  const wanted = Math.max(page, ...names.map((name) => Number(route.get(`more.${name}`)) || 0));
  const limit = Math.min(wanted, most);
  return useQuery(op, args && { ...args, limit }, options);
}

/** The keyboard goes on from the first item that came, and not from below them all. */
function useFocusOnNew(length) {
  const [list, from] = [useRef(), useRef()];
  useLayoutEffect(() => {
    list.current?.children[from.current]
      ?.querySelector("a[href], button")
      ?.focus({ preventScroll: true });
    from.current = undefined;
  }, [length]);
  return [list, () => (from.current = length)];
}

/**
 * `children` draws an item. `total` is the whole list's length where `items` is only its start, and
 * `hasMore` says that there are more which nobody counted.
 */
export function List({
  name,
  items,
  total = items.length,
  hasMore,
  page = PAGE,
  most = MOST_ASKED,
  style,
  children,
}) {
  const length = useLength(name, page);
  const shown = items.slice(0, length);
  const isCut = hasMore || shown.length < total;
  const canGrow = length < most || shown.length < items.length;
  const [list, focusNext] = useFocusOnNew(shown.length);
  const show = (count) => {
    focusNext();
    go({ [`more.${name}`]: count }, { replace: true });
  };
  const next = Math.max(2 * length, length + page);
  return html`<ul class=${style ?? "plain"} data-list=${name} ref=${list}>
      ${shown.map((item, n) => html`<li key=${item.id ?? n}>${children(item, n)}</li>`)}</ul>
    ${
      isCut &&
      html`<p class="row wrap more">
        <small role="status">${hasMore ? `The first ${number(shown.length)}` : `${number(shown.length)} of ${number(total)}`}</small>
        ${canGrow && html`<button onClick=${() => show(next)}>Show more</button>`}
        ${canGrow && !hasMore && next < total && html`<button onClick=${() => show(total)}>Show all</button>`}
        ${!canGrow && html`<small>No answer is longer. Narrow it down to see the others.</small>`}</p>`
    }`;
}

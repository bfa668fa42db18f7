// The page's one store. `route.js` keeps `address` in step with the browser's.
import { useLayoutEffect, useState } from "../libraries.min.js";

const DRAFTS = "drafts";

export const store = {
  /** All that a link must restore: the view, what is chosen, tabs, filters and lengths of lists. */
  address: new URLSearchParams(location.hash.slice(1)),
  /** connecting, live, stopped (the daemon) or lost (the server). */
  link: "connecting",
  /** Grows whenever an answer may have changed. */
  version: 0,
  dark: false,
  /** By its name in the address, the whole of a text that may be too long for one. */
  asked: {},
  /** By form, what is typed and not yet saved. It may be private, so it is in no address. */
  drafts: JSON.parse(sessionStorage.getItem(DRAFTS) ?? "{}"),
  /** The paths of the chats that the page has cited, and by path their titles. */
  citedChats: [],
  titles: {},
  /** The log's position when Memory was last visited, once that is known. */
  seen: null,
  /** The last write: the `id` of what it changed, and its `reply`. */
  written: null,
};
const listeners = new Set();

export function update(changes) {
  Object.assign(store, changes);
  for (const listener of listeners) listener();
  if (changes.drafts) sessionStorage.setItem(DRAFTS, JSON.stringify(store.drafts));
}

/** One value of the store. The component is drawn again when that changes. */
export function useStore(name) {
  const [, show] = useState(store[name]);
  useLayoutEffect(() => {
    const listener = () => show(store[name]);
    listeners.add(listener);
    listener();
    return () => listeners.delete(listener);
  }, [name]);
  return store[name];
}

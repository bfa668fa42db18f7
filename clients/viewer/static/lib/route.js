// All that a link must restore is in the address's fragment.
import { store, update, useStore } from "./store.js";

const read = () => update({ address: new URLSearchParams(location.hash.slice(1)) });
addEventListener("hashchange", read);

export function useRoute() {
  return useStore("address");
}

/** The present address with these changes. An empty value removes its name; a list repeats it. */
export function href(changes) {
  const params = new URLSearchParams(store.address);
  // A panel's tab and the lengths of lists belong to what was on show.
  const moves = (name) => name in changes && (changes[name] ?? null) !== params.get(name);
  if (moves("node") || moves("view")) params.delete("panel");
  if (moves("view")) {
    for (const name of [...params.keys()]) if (name.startsWith("more.")) params.delete(name);
  }
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const one of [value].flat()) if (one) params.append(name, one);
  }
  return `#${params}`;
}

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href(changes));
  read();
}

export function toggled(list, item) {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

export function isChat(path) {
  const isInRef = /^(refs\/.*|entire\/checkpoints\/v1):/.test(path);
  return isInRef || /^\/|(^|\/)(\.specstory\/|\.aider\.chat\.history\.md$)/.test(path);
}

/** What opens a hit, or an item of evidence. */
export function target({ id, kind, title, path, lines, commit }) {
  const span = lines?.join("-");
  if (kind === "entity" || kind === "rule") return { node: id, lines: null };
  if (kind === "lesson" && !id.startsWith("pattern:")) return { node: id, lines: null };
  // A symbol's lines move with each edit, so its panel asks where they are.
  if (kind === "symbol") return { node: `symbol:${path}:${title}`, lines: null };
  if (path) return { node: `${isChat(path) ? "chat" : "file"}:${path}`, lines: span };
  return commit ? { node: `commit:${commit}`, lines: null } : null;
}

/** What opens a place in the code: PATH, PATH:LINE or PATH:SYMBOL. */
export function placeTarget(place) {
  const [, path, line] = place.match(/^(.*):(\d+)$/) ?? [];
  if (line) return target({ path, lines: [line, line] });
  return place.includes(":") ? { node: `symbol:${place}`, lines: null } : target({ path: place });
}

export function entityTarget(name) {
  return { node: `entity:${name.toLowerCase()}`, lines: null };
}

/** The arguments that widen a query to the organisation, if that is chosen. */
export function reach(route) {
  return route.get("org") ? { org: true } : {};
}

/** The arguments that put a query at the moment on show. */
export function moment(route) {
  return route.get("view") === "time" && route.get("t") ? { as_of: route.get("t") } : {};
}

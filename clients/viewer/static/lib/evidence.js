// Evidence as links. A chat is called by its title, as its file's name often says nothing.
import { useLayoutEffect } from "../libraries.min.js";
import { useQuery } from "./api.js";
import { html, number } from "./format.js";
import { List } from "./list.js";
import { href, isChat, target } from "./route.js";
import { store, update, useStore } from "./store.js";

const MOST_TITLES = 1000;

/** The frame's part: one request for the titles of all the chats that have been cited. */
export function useChatTitles() {
  const paths = useStore("citedChats");
  const { data } = useQuery("titles", paths.length ? { paths } : null, { keep: true });
  useLayoutEffect(() => data && update({ titles: data.titles }), [data]);
}

function ChatTitle({ path }) {
  useLayoutEffect(() => {
    if (!store.citedChats.includes(path))
      update({ citedChats: [...store.citedChats, path].slice(-MOST_TITLES) });
  }, [path]);
  const title = useStore("titles")[path];
  return title ? `chat “${title.replaceAll("`", "")}”` : "a chat";
}

/** `follows` says that the one before it has named the same chat. */
function ChatPlace({ path, lines, follows }) {
  const [first, last] = (lines ?? []).map(number);
  const span = first === last ? `line ${first}` : `lines ${first}–${last}`;
  if (follows && lines) return span;
  return html`<${ChatTitle} path=${path} />${lines && `, ${span}`}`;
}

function codePlace({ path, lines, commit }) {
  if (!path) return `commit ${commit.slice(0, 10)}`;
  return path.split("/").pop() + (lines ? `:${[...new Set(lines)].join("–")}` : "");
}

export function Evidence({ item, follows = false, isElsewhere = false }) {
  const to = target(item);
  if (!to) return html`<span class="muted">${item.author}</span>`;
  const inChat = item.path && isChat(item.path);
  const place = inChat ? html`<${ChatPlace} ...${item} follows=${follows} />` : codePlace(item);
  const text = html`${place}${item.gone && !follows && " (file gone)"}`;
  if (isElsewhere) return html`<span class="muted" title=${item.path}>${text}</span>`;
  return html`<a class="cite ${inChat ? "worded" : ""}" href=${href(to)} title=${item.path}>${text}</a>`;
}

/** Several in a row. The other props are those of `List`. */
export function Cited({ items, isElsewhere, ...list }) {
  if (!items.length) return null;
  const draw = (item, n) =>
    html`<${Evidence} item=${item} follows=${item.path === items[n - 1]?.path} isElsewhere=${isElsewhere} />`;
  return html`<${List} page=${4} ...${list} items=${items} style="inline">${draw}<//>`;
}

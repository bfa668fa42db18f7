// Where the keyboard's focus goes when what had it is gone.
import { useEffect, useRef } from "../libraries.min.js";
import { useRoute } from "./route.js";

const PATIENCE_MS = 3000;

export function focusContent() {
  const content =
    document.querySelector("main .page, main aside") ?? document.querySelector("main");
  if (!content.hasAttribute("tabindex")) content.tabIndex = -1;
  content.focus({ preventScroll: true });
  return content;
}

function linkTo(node) {
  const opens = (link) => new URLSearchParams(link.hash.slice(1)).get("node") === node;
  return [...document.querySelectorAll("main a[href]")].find(opens);
}

/** The link's list may still be on its way. The user moving on ends the wait. */
function returnTo(node) {
  const waiting = focusContent();
  const look = () => document.activeElement === waiting && linkTo(node)?.focus();
  const changes = new MutationObserver(look);
  changes.observe(document.body, { childList: true, subtree: true });
  setTimeout(() => changes.disconnect(), PATIENCE_MS);
  look();
}

/** After a move that took the focus away, it goes back to what opened the panel, or to the content. */
export function useKeptFocus() {
  const route = useRoute();
  const former = useRef(route);
  useEffect(() => {
    const [before, { activeElement, body }] = [former.current, document];
    former.current = route;
    if (before === route || activeElement !== body) return;
    if (before.has("node") && !route.has("node")) returnTo(before.get("node"));
    else if (before.has("step"))
      document.querySelector(`[data-step="${CSS.escape(before.get("step"))}"]`)?.focus();
    if (document.activeElement === body) focusContent();
  }, [route]);
}

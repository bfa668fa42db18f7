// The one picture. WebGL is slow to start, so that is done once, after the lists are drawn.
import { useEffect, useLayoutEffect, useRef, useState } from "../libraries.min.js";
import { whenAnswered } from "../lib/api.js";
import { html } from "../lib/format.js";
import { go } from "../lib/route.js";
import { store, useStore } from "../lib/store.js";
import { Failure } from "../lib/ui.js";
import { Picture } from "./picture.js";

const PATIENCE_MS = 600;
const NO_WEBGL =
  "This browser has WebGL switched off, so the graph cannot be drawn. The lists still work.";

const surface = Object.assign(document.createElement("div"), {
  id: "graph",
  tabIndex: 0,
  role: "application",
  ariaLabel: "The graph. Arrow keys move it, plus and minus zoom, and 0 fits it.",
});

/** Undefined until it is made. */
export const picture = () => surface.picture;
export const addressOf = (node) => (node.kind === "session" ? `chat:${node.path}` : node.id);

function choose(node) {
  if (!node) return go({ node: null, lines: null });
  const open = store.address.getAll("open");
  return go({
    node: addressOf(node),
    lines: null,
    open: node.hidden && !open.includes(node.id) ? [...open, node.id] : open,
  });
}

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

/** It moves to `frame.ids` whenever `frame` changes to other than null. `children` lie over it. */
export function Canvas({ nodes, edges, selected, marks, frame, children }) {
  const holder = useRef();
  const [state, setState] = useState(picture() ? "made" : "wanted");
  useLayoutEffect(() => {
    holder.current.append(surface);
    return () => picture()?.clear();
  }, []);
  useEffect(() => {
    if (state !== "wanted" || !edges) return;
    whenAnswered(PATIENCE_MS)
      .then(painted)
      .then(() => {
        if (surface.isConnected) surface.picture ??= new Picture(surface, choose);
        setState("made");
      })
      .catch(() => setState("failed"));
  }, [Boolean(edges)]);
  const [marked, isDark] = [JSON.stringify([...marks]), useStore("dark")];
  useEffect(() => picture()?.show(nodes, edges ?? []), [state, nodes]);
  useEffect(() => picture()?.emphasise(selected, marks), [state, selected, marked, isDark]);
  useEffect(() => {
    if (frame) picture()?.frame(frame.ids);
  }, [state, JSON.stringify(frame)]);
  return html`<div class="picture"><div ref=${holder} />
    <div class="overlay">${state === "failed" && html`<${Failure} error=${{ message: NO_WEBGL }} />`}${children}</div>
  </div>`;
}

// Labels go on in order of importance, and one that would cover another is left off.
import { isGroup } from "./backdrop.js";
import { number } from "../lib/format.js";

const MOST_LABELS = 140;
const LINE = 14;

function wrapped(text, width, most) {
  const lines = [""];
  for (const word of text.replaceAll("`", "").slice(0, 200).split(/\s+/)) {
    if (lines.at(-1) && lines.at(-1).length + word.length >= width) lines.push(word);
    else lines[lines.length - 1] += (lines.at(-1) ? " " : "") + word;
  }
  const cut = (line, more) => (more || line.length > width ? `${line.slice(0, width - 1)}…` : line);
  return lines.slice(0, most).map((line, n) => cut(line, n === most - 1 && lines.length > most));
}

export function drawLabels(context, scene, onScreen, width, height) {
  const { palette, circles, focus } = scene;
  const taken = [];
  const done = new Set();
  const isSeen = ({ x, y, r }) => x + r > 0 && x - r < width && y + r > 0 && y - r < height;
  Object.assign(context, {
    textAlign: "center",
    textBaseline: "top",
    lineJoin: "round",
    lineWidth: 3.5,
  });

  function put(
    circle,
    lines,
    tops,
    { weight = 400, size = 11.5, colour = palette.text, halo = true },
  ) {
    if (done.has(circle.id) || taken.length >= MOST_LABELS) return;
    context.font = `${weight} ${size}px ${palette.font}`;
    const half = Math.max(...lines.map((line) => context.measureText(line).width)) / 2 + 2;
    // One whose node is in sight is not cut off by the edge.
    const centre = onScreen(circle).x;
    const x =
      centre > 0 && centre < width ? Math.min(Math.max(centre, half), width - half) : centre;
    const isFree = (y) =>
      !taken.some(
        ([l, t, r, b]) => x - half < r && x + half > l && y < b && y + LINE * lines.length > t,
      );
    const top = tops.find((y) => y >= 0 && isFree(y));
    if (top === undefined) return;
    taken.push([x - half, top, x + half, top + LINE * lines.length]);
    done.add(circle.id);
    Object.assign(context, { fillStyle: colour, strokeStyle: palette.canvas });
    lines.forEach((line, n) => {
      if (halo) context.strokeText(line, x, top + LINE * n);
      context.fillText(line, x, top + LINE * n);
    });
  }

  function beside(circle, style = {}) {
    const at = circle && onScreen(circle);
    if (!at || !isSeen(at) || isGroup(circle.node)) return;
    const isSentence = !["file", "symbol"].includes(circle.node.kind);
    const lines = wrapped(circle.node.label, isSentence ? 24 : 40, circle.id === focus ? 5 : 3);
    if (circle.node.private) lines.push("(private)");
    put(circle, lines, [at.y + at.r + 3, at.y - at.r - 2 - LINE * lines.length], style);
  }

  for (const id of new Set([scene.selected, focus])) {
    const circle = circles.get(id);
    if (!circle || isGroup(circle.node)) continue;
    const { x, y, r } = onScreen(circle);
    context.beginPath();
    context.arc(x, y, r + 2.5, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: palette.text, lineWidth: 1.5 }).stroke();
    context.lineWidth = 3.5;
    beside(circle, { weight: 600 });
  }
  for (const top of scene.tops.filter(({ node }) => isGroup(node))) {
    const { y, r } = onScreen(top);
    const [name, part] = top.node.label.split(": ");
    const title = name.length > 16 ? name.split("/").pop() : name;
    const count =
      top.node.hidden && top.node.type !== "commit" ? ` (${number(top.node.size)})` : "";
    const lines = [
      title + count,
      ...(part ? wrapped(part, scene.tops.length > 25 ? 17 : 28, 1) : []),
    ];
    put(top, lines, [y - r - 3 - LINE * lines.length, y + r + 4], { weight: 600, size: 12 });
  }
  function inside(circle) {
    const { kind, label } = circle.node;
    if (circle.members.length || !["file", "symbol"].includes(kind) || scene.isDimmed(circle.id))
      return;
    const name = kind === "file" ? label.replace(/(?<=.)\.\w+$/, "") : label.split(".").pop();
    const { y, r } = onScreen(circle);
    const most = Math.floor(r / 2.9);
    if (name.length > most && most < 6) return;
    const text = name.length > most ? `${name.slice(0, most - 1)}…` : name;
    put(circle, [text], [y - 5], { size: r > 45 ? 13 : 10, colour: "#ffffff", halo: false });
  }

  const large = [];
  for (const circle of scene.bySize) {
    const at = onScreen(circle);
    if (at.r < 13 || large.length >= MOST_LABELS) break;
    if (isSeen(at) && !scene.isDimmed(circle.id)) large.push(circle);
  }
  large.forEach(inside);
  for (const id of [...scene.marks.keys(), ...scene.neighbours].slice(0, 60)) {
    const circle = circles.get(id);
    if (circle && onScreen(circle).r >= 6) beside(circle);
  }
  for (const top of scene.tops)
    beside(top, { colour: scene.isDimming ? palette.muted : palette.text });
  for (const circle of large) {
    const { y, r } = onScreen(circle);
    if (circle.members.length && r > 30)
      put(circle, [circle.node.label], [y - r - 6], { weight: 600 });
    else if (r > 20 && !circle.members.length) beside(circle);
  }
}

// The groups and the few edges between them, drawn behind the nodes.
import { mix } from "./palette.js";

export const isGroup = (node) => node.kind === "layer" || node.kind === "group";

function arrow(context, from, to, width, hasHead) {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const rim = (at, turn, gap) => [
    at.x + (at.r + gap) * Math.cos(turn),
    at.y + (at.r + gap) * Math.sin(turn),
  ];
  const bend = hasHead ? 0.16 : 0;
  const [x1, y1] = rim(from, angle - bend, 2);
  const [x2, y2] = rim(to, angle + Math.PI + bend, hasHead ? 8 : 1);
  const [cx, cy] = [(x1 + x2) / 2 + (y2 - y1) * bend * 0.6, (y1 + y2) / 2 - (x2 - x1) * bend * 0.6];
  context.lineWidth = width;
  context.setLineDash(hasHead ? [] : [3, 4]);
  context.beginPath();
  context.moveTo(x1, y1);
  context.quadraticCurveTo(cx, cy, x2, y2);
  context.stroke();
  context.setLineDash([]);
  if (!hasHead) return;
  const heading = Math.atan2(y2 - cy, x2 - cx);
  context.beginPath();
  for (const turn of [0, 2.3, -2.3]) {
    const reach = (turn ? 3.5 : 6) + width / 2;
    context.lineTo(x2 + reach * Math.cos(heading + turn), y2 + reach * Math.sin(heading + turn));
  }
  context.fill();
}

export function drawBackdrop(context, scene, onScreen) {
  const { palette, circles, focus, tops, topEdges } = scene;
  const heaviest = Math.max(1, ...topEdges.map((edge) => edge.weight));
  for (const edge of topEdges) {
    const isFocused = [edge.source, edge.target].includes(focus);
    const isDependency = edge.type === "depends on";
    const colour = isDependency ? palette.muted : palette.entity;
    const fading = isFocused ? 0 : scene.isDimming ? 0.85 : isDependency ? 0.55 : 0.35;
    context.strokeStyle = context.fillStyle = mix(colour, palette.canvas, fading);
    const width = isDependency ? 1 + 2 * Math.sqrt(edge.weight / heaviest) : 1;
    arrow(
      context,
      onScreen(circles.get(edge.source)),
      onScreen(circles.get(edge.target)),
      width,
      isDependency,
    );
  }
  for (const top of tops.filter(({ node }) => isGroup(node))) {
    const { x, y, r } = onScreen(top);
    const colour = palette.of(top.node);
    context.beginPath();
    context.arc(x, y, r, 0, 2 * Math.PI);
    context.fillStyle = mix(colour, palette.canvas, 0.9);
    context.fill();
    context.lineWidth = top.id === focus ? 2 : 1;
    context.strokeStyle = mix(colour, palette.canvas, top.id === focus ? 0 : 0.55);
    context.stroke();
  }
}

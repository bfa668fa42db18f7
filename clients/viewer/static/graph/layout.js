// The code's layers stand in the middle, key knowledge on either side, and all else on a shelf below.
// Members are packed inside their group and only groups push each other about, so ten thousand nodes
// stay readable, and take no longer than a force layout of a few hundred.
import {
  forceCollide,
  forceLink,
  forceSimulation,
  forceX,
  forceY,
  packEnclose,
  packSiblings,
} from "../libraries.min.js";

const TICKS = 260;
// About the area, in pixels, that the layers cover on a laptop.
const USUAL_AREA = 95_000;

function ownRadius(node) {
  const size = Math.sqrt(node.size ?? 1);
  if (node.kind === "symbol") return Math.min(0.9 + 0.2 * size, 4);
  if (node.kind === "entity") return 2 + 0.25 * (node.significance ?? 5);
  return node.kind === "file" && node.type === "source"
    ? Math.min(3 + 0.42 * size, 20)
    : Math.min(3 + 0.08 * size, 5);
}

function pack(circle) {
  if (!circle.members.length) return ownRadius(circle.node);
  const gap = circle.node.kind === "file" ? 0.25 : 1;
  const spaced = circle.members.map((member) => ({ member, r: (member.r = pack(member)) + gap }));
  packSiblings(spaced.sort((a, b) => b.r - a.r));
  const around = packEnclose(spaced);
  for (const { member, x, y } of spaced)
    Object.assign(member, { dx: x - around.x, dy: y - around.y });
  return around.r + 4 * gap;
}

function scale(circle, factor) {
  circle.r *= factor;
  for (const member of circle.members) {
    Object.assign(member, { dx: member.dx * factor, dy: member.dy * factor });
    scale(member, factor);
  }
}

function arrangeLayers(layers, edges, former, pixel, aspect) {
  // What most others use starts in the middle, which keeps arrows from running under layers.
  const users = (layer) =>
    edges.filter((e) => e.type === "depends on" && e.target === layer.id).length;
  const hubness = new Map(layers.map((layer) => [layer, users(layer)]));
  const pull = (strength) => (layer) => strength * (hubness.get(layer) > 3 ? 4 : 1);
  layers
    .toSorted((a, b) => hubness.get(b) - hubness.get(a))
    .forEach((layer, n) => {
      const distance = 80 * pixel * Math.sqrt(n);
      layer.x = former.get(layer.id)?.x ?? distance * Math.cos(2.4 * n) * aspect;
      layer.y = former.get(layer.id)?.y ?? distance * Math.sin(2.4 * n);
    });
  if (layers.every((layer) => former.get(layer.id)?.r === layer.r)) return;
  const ids = new Set(layers.map((layer) => layer.id));
  const links = edges.filter((e) => ids.has(e.source) && ids.has(e.target)).map((e) => ({ ...e }));
  forceSimulation(layers)
    .force(
      "link",
      forceLink(links)
        .id((layer) => layer.id)
        .strength(0.03)
        .distance((l) => l.source.room + l.target.room),
    )
    .force("x", forceX().strength(pull(0.1 / aspect ** 2.5)))
    .force("y", forceY().strength(pull(0.1)))
    .force("collide", forceCollide((layer) => layer.room).iterations(4))
    .stop()
    .tick(TICKS);
}

/** Two columns, with each entity on the side and at the height of the layer that it is about. */
function arrangeEntities(entities, layers, box, pixel) {
  const about = (entity) =>
    layers.find((layer) => layer.node.layer === entity.node.layer) ?? { x: 0, y: 0 };
  const sorted = entities.toSorted((a, b) => about(a).x - about(b).x);
  const half = Math.ceil(sorted.length / 2);
  const sides = [
    [sorted.slice(0, half), box.left - 70 * pixel],
    [sorted.slice(half), box.right + 70 * pixel],
  ];
  for (const [column, x] of sides) {
    const step = Math.max((box.top - box.bottom) / column.length, 78 * pixel);
    const top = Math.max(
      (box.top + box.bottom) / 2 + (step * (column.length - 1)) / 2,
      box.bottom + step * (column.length - 0.4),
    );
    column
      .sort((a, b) => about(b).y - about(a).y)
      .forEach((entity, n) => {
        Object.assign(entity, {
          x,
          y: top - step * n,
          r: (3.5 + 0.5 * (entity.node.significance ?? 5)) * pixel,
          room: 34 * pixel,
        });
      });
  }
}

function arrangeShelf(groups, box, pixel) {
  const width = (group) => 2 * Math.max(group.r + 8 * pixel, 62 * pixel);
  const tallest = Math.max(...groups.map((group) => group.r));
  let x = (box.left + box.right - groups.reduce((sum, group) => sum + width(group), 0)) / 2;
  for (const group of groups) {
    Object.assign(group, {
      x: x + width(group) / 2,
      y: box.bottom - 26 * pixel - tallest,
      room: group.r + 6 * pixel,
    });
    x += width(group);
  }
}

function arrange(tops, edges, former, aspect) {
  const layers = tops
    .filter(({ node }) => node.type === "source" && node.kind === "layer")
    .sort((a, b) => b.r - a.r);
  const entities = tops.filter(({ node }) => node.kind === "entity");
  const shelf = tops.filter((top) => !layers.includes(top) && !entities.includes(top));
  const pixel = Math.max(
    Math.sqrt(layers.reduce((sum, { r }) => sum + Math.PI * r ** 2, 0) / USUAL_AREA),
    0.45,
  );
  // With room for its label.
  for (const layer of layers) layer.room = Math.max(layer.r + 24 * pixel, 50 * pixel);
  for (const group of shelf)
    scale(
      group,
      Math.min(
        Math.min(24 + 1.5 * Math.sqrt(group.members.length), 110) * pixel,
        1.5 * pixel * group.r,
      ) / group.r,
    );
  arrangeLayers(layers, edges, former, pixel, aspect);
  const reach = (axis, sign) =>
    sign * Math.max(0, ...layers.map((layer) => sign * layer[axis] + layer.room));
  const box = {
    left: reach("x", -1),
    right: reach("x", 1),
    bottom: reach("y", -1),
    top: reach("y", 1),
  };
  arrangeEntities(entities, layers, box, pixel);
  arrangeShelf(shelf, box, pixel);
  for (const top of tops) top.halfWidth = Math.max(top.room, 72 * pixel);
}

/** By id, each node's circle. Those in `former` start from where they were. */
export function layOut(nodes, edges, former, aspect) {
  const circles = new Map();
  const tops = [];
  for (const node of nodes) {
    const parent = circles.get(node.parent);
    const circle = { id: node.id, node, parent, members: [], depth: parent ? parent.depth + 1 : 0 };
    circles.set(node.id, circle);
    (parent?.members ?? tops).push(circle);
  }
  for (const top of tops) top.r = pack(top);
  arrange(tops, edges, former, aspect);
  for (const circle of circles.values()) {
    const { parent, dx, dy } = circle;
    if (parent) Object.assign(circle, { x: parent.x + dx, y: parent.y + dy });
  }
  return circles;
}

// WebGL takes no CSS, so colours are read from the stylesheet and mixed here.
const LAYERS = [
  "#4f7cf0",
  "#14a3b8",
  "#d9609b",
  "#7a8cf5",
  "#e2725b",
  "#3d9be0",
  "#a3a333",
  "#b273d9",
];

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

export function mix(colour, other, share) {
  const theirs = channels(other);
  const mixed = channels(colour).map((ours, n) => Math.round(ours + (theirs[n] - ours) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

export function readPalette(nodes) {
  const style = getComputedStyle(document.documentElement);
  const named = (name) => style.getPropertyValue(`--${name}`).trim();
  const names = [
    "canvas",
    "text",
    "muted",
    "entity",
    "commit",
    "session",
    "other",
    "good",
    "fair",
    "bad",
    "accent",
  ];
  const palette = Object.fromEntries(names.map((name) => [name, named(name)]));
  const sources = nodes.filter((node) => node.kind === "layer" && node.type === "source");
  // Where there are more layers than colours, those of one folder share theirs.
  const family = ({ layer }) =>
    (sources.length > LAYERS.length && layer.match(/^.+\/.+(?=\/)/)?.[0]) || layer;
  const families = [...new Set(sources.map(family))];
  const layers = new Map(
    sources.map((node) => [node.layer, LAYERS[families.indexOf(family(node)) % LAYERS.length]]),
  );
  palette.of = (node) =>
    palette[node.kind === "group" ? node.type : node.kind] ??
    layers.get(node.layer) ??
    palette.other;
  palette.font = style.fontFamily;
  return palette;
}

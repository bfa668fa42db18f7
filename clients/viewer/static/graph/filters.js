// The legend, whose entries switch kinds on and off, and the other filters.
import { go, toggled } from "../lib/route.js";
import { html } from "../lib/format.js";

const KINDS = {
  file: "Files, coloured by layer",
  symbol: "Symbols",
  entity: "Knowledge",
  commit: "Commits",
  session: "Chats",
};

/** The nodes that pass, without the groups that are then empty. */
export function filtered(nodes, route) {
  const [hidden, type, layer] = [route.getAll("hide"), route.get("type"), route.get("layer")];
  const least = Number(route.get("significance"));
  const kept = new Map();
  for (const node of nodes) {
    const isOutside = layer && node.kind !== "group" && node.layer !== layer;
    const isUnlike =
      node.kind === "entity" && ((type && node.type !== type) || (node.significance ?? 5) < least);
    if (
      !hidden.includes(node.kind) &&
      !isOutside &&
      !isUnlike &&
      (!node.parent || kept.has(node.parent))
    ) {
      kept.set(node.id, node);
    }
  }
  const parents = new Set([...kept.values()].map((node) => node.parent));
  return [...kept.values()].filter(
    (node) => !["layer", "group"].includes(node.kind) || parents.has(node.id),
  );
}

export function Filters({ nodes, route }) {
  const values = (kind, field) =>
    [...new Set(nodes.filter((n) => n.kind === kind).map((n) => n[field]))].sort();
  const choice = (name, all, options, label = String) =>
    options.length > 0 &&
    html`<select aria-label=${name} value=${route.get(name) ?? ""} onChange=${(e) => go({ [name]: e.target.value })}>
      <option value="">${all}</option>
      ${options.map((option) => html`<option value=${option}>${label(option)}</option>`)}
    </select>`;
  const types = values("entity", "type");
  return html`${choice("layer", "All layers", values("layer", "layer"))}
    ${choice("type", "All knowledge", types)}
    ${choice("significance", "Any significance", types.length ? [3, 5, 6, 7, 8, 9] : [], (n) => `Significance ${n}+`)}`;
}

export function Legend({ nodes, route, marks }) {
  const hidden = route.getAll("hide");
  // Marks take the place of the usual colours.
  const kinds = Object.keys(marks.length ? {} : KINDS).filter((kind) =>
    nodes.some((node) => node.kind === kind),
  );
  return html`<div class="legend" role="group" aria-label="Legend">
    ${marks.map(([tone, text]) => html`<span><i class="dot ${tone}" />${text}</span>`)}
    ${kinds.map(
      (kind) => html`<button aria-pressed=${!hidden.includes(kind)} title="Show or hide"
      onClick=${() => go({ hide: toggled(hidden, kind) })}><i class="dot ${kind}" />${KINDS[kind]}</button>`,
    )}
    ${!marks.length && html`<span><i class="stroke" />Layer depends on</span><span><i class="stroke about" />Is about</span>`}
  </div>`;
}

// Sigma draws the nodes in WebGL. Groups go on a canvas behind it, and labels on one in front.
import { MultiDirectedGraph, NodePointProgram, Sigma } from "../libraries.min.js";
import { drawBackdrop, isGroup } from "./backdrop.js";
import { drawLabels } from "./labels.js";
import { layOut } from "./layout.js";
import { mix, readPalette } from "./palette.js";

// Past this many, colouring all of them anew at each move of the pointer would make it lag.
const MANY_NODES = 1500;
const MOST_EDGES = 80;
const PAN = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;

export class Picture {
  constructor(container, onChoose) {
    this.container = container;
    this.graph = new MultiDirectedGraph();
    this.scene = {
      circles: new Map(),
      tops: [],
      topEdges: [],
      bySize: [],
      marks: new Map(),
      neighbours: new Set(),
    };
    this.scene.palette = readPalette([]);
    this.links = new Map();
    this.sigma = new Sigma(this.graph, container, {
      renderLabels: false,
      defaultDrawNodeHover: () => {},
      defaultEdgeType: "arrow",
      nodeProgramClasses: { point: NodePointProgram },
      itemSizesReference: "positions",
      zoomToSizeRatioFunction: (ratio) => ratio,
      minEdgeThickness: 1.2,
      minCameraRatio: 0.005,
      maxCameraRatio: 3,
      enableCameraRotation: false,
      allowInvalidContainer: true,
      stagePadding: 14,
    });
    this.back = this.layer("groups", { beforeLayer: "edges" });
    this.front = this.layer("names", { beforeLayer: "mouse" });
    this.sigma.on("afterRender", () => this.decorate());
    // Hits are found from the circles, which also covers the groups.
    const pointer = this.sigma.getMouseCaptor();
    pointer.on("mousemove", (at) => pointer.isMouseDown || this.hover(this.circleAt(at)?.id));
    pointer.on("mouseleave", () => this.hover(undefined));
    pointer.on("click", (at) => onChoose(this.circleAt(at)?.node));
    container.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => container.isConnected && this.sigma.scheduleRender()).observe(
      container,
    );
  }

  layer(name, options) {
    return this.sigma.createCanvas(name, options).getContext("2d");
  }

  clear() {
    this.hovered = undefined;
    Object.assign(this.scene, { selected: undefined, marks: new Map() });
    this.show([], []);
  }

  show(nodes, edges) {
    const { clientWidth, clientHeight } = this.container;
    const aspect = Math.min(Math.max((0.95 * clientWidth) / (clientHeight || 1), 0.7), 1.6);
    const circles = layOut(nodes, edges, this.scene.circles, aspect);
    const all = [...circles.values()];
    const tops = all.filter((circle) => !circle.parent);
    const shown = edges.filter((edge) => circles.has(edge.source) && circles.has(edge.target));
    const isTop = (edge) =>
      !circles.get(edge.source).parent && isGroup(circles.get(edge.target).node);
    this.links = new Map();
    for (const edge of shown.filter((one) => !isTop(one))) {
      for (const end of [edge.source, edge.target]) {
        (this.links.get(end) ?? this.links.set(end, []).get(end)).push(edge);
      }
    }
    const drawn = all.filter((circle) => !isGroup(circle.node));
    const bySize = drawn.filter((circle) => circle.parent).sort((a, b) => b.r - a.r);
    Object.assign(this.scene, { circles, tops, bySize, topEdges: shown.filter(isTop) });
    // Filled before Sigma sees it, as it would otherwise work on each node as it came.
    this.graph = new MultiDirectedGraph();
    // Without a GPU, points draw many times faster than circles, but they cannot be very large.
    const type = drawn.length > MANY_NODES ? "point" : "circle";
    for (const { id, x, y, r } of drawn) this.graph.addNode(id, { x, y, size: r, type });
    const margin = (top, axis) => (axis === "x" ? top.halfWidth : top.room);
    const reach = (axis, sign) =>
      sign * Math.max(1, ...tops.map((top) => sign * top[axis] + margin(top, axis)));
    this.sigma.setCustomBBox({
      x: [reach("x", -1), reach("x", 1)],
      y: [reach("y", -1), reach("y", 1)],
    });
    this.repaint();
    this.sigma.setGraph(this.graph);
    this.container.dataset.nodes = circles.size;
  }

  /** `marks` gives some nodes a colour of the palette, and dims the rest. */
  emphasise(selected, marks) {
    Object.assign(this.scene, { selected, marks });
    this.repaint();
  }

  hover(id) {
    if (id === this.hovered) return;
    this.hovered = id;
    this.container.classList.toggle("pointing", Boolean(id));
    if (this.graph.order <= MANY_NODES) return this.repaint();
    this.scene.focus = id ?? this.scene.selected;
    return this.decorate();
  }

  repaint() {
    const { scene, graph } = this;
    const palette = (scene.palette = readPalette(
      scene.tops.map((top) => top.node).sort((a, b) => a.id.localeCompare(b.id)),
    ));
    const focus = (scene.focus = this.hovered ?? scene.selected);
    const edges = (this.links.get(focus) ?? [])
      .toSorted((a, b) => b.weight - a.weight)
      .slice(0, MOST_EDGES);
    scene.neighbours = new Set(edges.flatMap((edge) => [edge.source, edge.target]));
    scene.isDimming = scene.marks.size > 0 || edges.length > 0;
    scene.isDimmed = (id) =>
      scene.isDimming &&
      !scene.marks.has(id) &&
      !scene.neighbours.has(id) &&
      scene.circles.get(id).parent?.id !== focus;
    const mixed = new Map();
    graph.updateEachNodeAttributes(
      (id, attributes) => {
        const { node, members } = scene.circles.get(id);
        const colour = palette[scene.marks.get(id)] ?? palette.of(node);
        const dimming = node.kind === "symbol" ? 0.45 : 0.72;
        const fading = members.length ? 0.78 : scene.isDimmed(id) ? dimming : 0;
        const key = colour + fading;
        attributes.color =
          mixed.get(key) ?? mixed.set(key, mix(colour, palette.canvas, fading)).get(key);
        return attributes;
      },
      { attributes: ["color"] },
    );
    if (graph.size) graph.clearEdges();
    for (const { source, target } of edges) {
      const color = mix(source === focus ? palette.accent : palette.muted, palette.canvas, 0.25);
      graph.addEdge(source, target, { color, size: 0.01 });
    }
    this.sigma.scheduleRender();
  }

  decorate() {
    const { width, height } = this.sigma.getDimensions();
    const origin = this.sigma.graphToViewport({ x: 0, y: 0 });
    const scale = this.sigma.graphToViewport({ x: 1, y: 0 }).x - origin.x;
    this.onScreen = ({ x, y, r }) => ({
      x: origin.x + x * scale,
      y: origin.y - y * scale,
      r: r * scale,
    });
    for (const context of [this.back, this.front]) {
      Object.assign(context.canvas, {
        width: width * devicePixelRatio,
        height: height * devicePixelRatio,
      });
      Object.assign(context.canvas.style, { width: `${width}px`, height: `${height}px` });
      context.scale(devicePixelRatio, devicePixelRatio);
    }
    drawBackdrop(this.back, this.scene, this.onScreen);
    drawLabels(this.front, this.scene, this.onScreen, width, height);
  }

  circleAt(point, among = this.scene.tops) {
    const found = among.find((circle) => {
      const { x, y, r } = this.onScreen(circle);
      return Math.hypot(point.x - x, point.y - y) <= r + (circle.parent ? 0 : 3);
    });
    // From afar a group is one thing, as its members are too small to aim at.
    const member = found && this.circleAt(point, found.members);
    return member && this.onScreen(member).r >= 4 ? member : found;
  }

  /** Moves to these nodes, or with none, to all. */
  frame(ids) {
    const circles = ids.map((id) => this.scene.circles.get(id)).filter(Boolean);
    const camera = this.sigma.getCamera();
    const duration = calm ? 1 : 350;
    if (!circles.length) return camera.animatedReset({ duration });
    this.sigma.refresh();
    const seen = circles.map(this.onScreen);
    const span = (axis) => [
      Math.min(...seen.map((c) => c[axis] - c.r)),
      Math.max(...seen.map((c) => c[axis] + c.r)),
    ];
    const [[left, right], [top, bottom]] = [span("x"), span("y")];
    const { width, height } = this.sigma.getDimensions();
    const ratio = Math.min(
      1,
      camera.ratio * 1.6 * Math.max((right - left) / width, (bottom - top) / height),
    );
    const centre = this.sigma.viewportToFramedGraph({
      x: (left + right) / 2,
      y: (top + bottom) / 2,
    });
    return camera.animate(ratio === 1 ? { x: 0.5, y: 0.5, ratio } : { ...centre, ratio }, {
      duration,
    });
  }

  zoom(factor) {
    const camera = this.sigma.getCamera();
    camera.animate(
      { ratio: camera.getBoundedRatio(camera.ratio / factor) },
      { duration: calm ? 1 : 150 },
    );
  }

  onKey(event) {
    const camera = this.sigma.getCamera();
    const [x, y] = PAN[event.key] ?? [];
    if (event.key in PAN)
      camera.setState({
        x: camera.x + (x * camera.ratio) / 10,
        y: camera.y + (y * camera.ratio) / 10,
      });
    else if ("+=-".includes(event.key)) this.zoom(event.key === "-" ? 1 / 1.5 : 1.5);
    else if (event.key === "0") this.frame([]);
    else return;
    event.preventDefault();
  }
}

// The steps in a ring around the coordinator, in the order in which work flows.
import { go } from "../lib/route.js";
import { html, level, percent } from "../lib/format.js";

export const DECISIONS = { proceed: "good", retry: "fair", skip: "", escalate: "bad" };
const [WIDTH, HEIGHT, CARD_WIDTH, CARD_HEIGHT] = [1000, 600, 168, 62];
const CENTRE = { x: WIDTH / 2, y: HEIGHT / 2 };
const EDGES = { dataflow: "Dataflow", control: "Control", feedback: "Feedback" };
const LEVELS = { good: "80% or more", fair: "50% or more", bad: "under 50%" };

export function titleOf(step) {
  const words = step.name.replaceAll("_", " ");
  return words[0].toUpperCase() + words.slice(1);
}

/** Each after those that it needs, and as late as that allows, which keeps the edges short. */
function ordered(steps) {
  const heights = new Map(steps.map((step) => [step, 0]));
  for (let round = 0; round < steps.length; round++) {
    for (const step of steps) {
      const users = steps.filter((other) => other.needs.includes(step.name));
      heights.set(step, Math.max(0, ...users.map((user) => heights.get(user) + 1)));
    }
  }
  return steps.toSorted((a, b) => heights.get(b) - heights.get(a));
}

/** Spread along a rounded box, further apart where cards stand side by side. */
function ring(count) {
  const curve = (value) => Math.sign(value) * Math.abs(value) ** 0.72;
  const points = Array.from({ length: 720 }, (_, n) => {
    const angle = Math.PI * (0.93 + n / 360);
    return {
      x: CENTRE.x + 402 * curve(Math.cos(angle)),
      y: CENTRE.y + 252 * curve(Math.sin(angle)),
    };
  });
  let length = 0;
  const along = points.map((point, n) => {
    const former = points[Math.max(n - 1, 0)];
    return (length += Math.max(
      Math.abs(point.x - former.x) / CARD_WIDTH,
      Math.abs(point.y - former.y) / (CARD_HEIGHT + 30),
    ));
  });
  return Array.from(
    { length: count },
    (_, n) => points[along.findIndex((at) => at >= (length * n) / count)],
  );
}

/** Where the line from a card's centre to a point leaves the card. */
function rim(card, toward, gap = 4) {
  const [dx, dy] = [toward.x - card.x, toward.y - card.y];
  const share = Math.min(
    (CARD_WIDTH / 2 + gap) / Math.abs(dx),
    (CARD_HEIGHT / 2 + gap) / Math.abs(dy),
  );
  return `${card.x + dx * share} ${card.y + dy * share}`;
}

function path(from, to, inward) {
  const between = (axis) =>
    (from[axis] + to[axis]) / 2 + (CENTRE[axis] - (from[axis] + to[axis]) / 2) * inward;
  const via = { x: between("x"), y: between("y") };
  return `M${rim(from, via)} Q${via.x} ${via.y} ${rim(to, via, 7)}`;
}

export function Diagram({ run, steps, chosen }) {
  const order = ordered(steps);
  const places = ring(order.length);
  const at = new Map(order.map((step, n) => [step.name, { ...places[n], n }]));
  const routes = (step) => run?.routingHistory.filter((route) => route.step === step.name) ?? [];
  const edge = (kind, d, isActive) =>
    html`<path class="edge ${kind} ${isActive ? "active" : ""}" d=${d} marker-end="url(#${kind})" />`;
  const reviewers = order.filter((step) => step.agent === "quality_assurance");
  const retried = order.filter((step) => routes(step).some((route) => route.decision === "retry"));
  return html`<svg class="dag" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="group" aria-label="The workflow's steps">
      <defs>${Object.keys(EDGES).map(
        (kind) => html`<marker id=${kind} class=${kind} viewBox="0 0 8 8" refX="5" refY="4"
        markerWidth="9" markerHeight="9" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0 8 4 0 8z" /></marker>`,
      )}</defs>
      ${order.map((step) => edge("control", path(CENTRE, at.get(step.name), 0), step.state === "running"))}
      ${order.flatMap((step) =>
        step.needs.map((need) => {
          const [from, to] = [at.get(need), at.get(step.name)];
          return edge(
            "dataflow",
            path(from, to, to.n - from.n === 1 ? 0 : 0.3),
            step.state === "running" || [need, step.name].includes(chosen),
          );
        }),
      )}
      ${reviewers.map((step) => edge("feedback", path({ ...at.get(step.name), x: at.get(step.name).x - 14 }, { ...CENTRE, x: CENTRE.x - 30 }, 0), step.state === "running"))}
      ${retried.map((step) => edge("feedback", path({ ...CENTRE, x: CENTRE.x + 16 }, at.get(step.name), 0), true))}
      <g class="step coordinator" transform="translate(${CENTRE.x - CARD_WIDTH / 2} ${CENTRE.y - CARD_HEIGHT / 2})">
        <rect width=${CARD_WIDTH} height=${CARD_HEIGHT} rx="31" />
        <text class="name" x=${CARD_WIDTH / 2} y="28">Coordinator</text>
        <text x=${CARD_WIDTH / 2} y="45">${order.filter((s) => !["waiting", "running"].includes(s.state)).length} of ${order.length} steps over</text>
      </g>
      ${order.map((step) => html`<${Card} key=${step.name} step=${step} at=${at.get(step.name)} routes=${routes(step)} isChosen=${step.name === chosen} />`)}
    </svg>
    <div class="legend" role="group" aria-label="Legend">
      ${Object.entries(EDGES).map(([kind, name]) => html`<span><i class="stroke ${kind}" />${name}</span>`)}
      <span class="grow" /> <span>Confidence:</span>
      ${Object.entries(LEVELS).map(([tone, text]) => html`<span><i class="dot ${tone}" />${text}</span>`)}
    </div>`;
}

function Card({ step, at, routes, isChosen }) {
  const choose = () => go({ step: !isChosen && step.name, node: null });
  const onKey = (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    choose();
  };
  const retries = routes.filter((route) => route.decision === "retry").length;
  const decision = routes.findLast((route) => route.decision !== "retry")?.decision;
  const badges = [
    retries && [`retry ×${retries}`, "fair"],
    decision && [decision, DECISIONS[decision]],
  ].filter(Boolean);
  const title = titleOf(step);
  const hasBar = step.confidence !== null;
  return html`<g class="step ${step.state} ${isChosen ? "chosen" : ""}" data-step=${step.name} role="button" tabindex="0"
      transform="translate(${at.x - CARD_WIDTH / 2} ${at.y - CARD_HEIGHT / 2})"
      onClick=${choose} onKeyDown=${onKey} aria-pressed=${isChosen}>
    <rect width=${CARD_WIDTH} height=${CARD_HEIGHT} rx="9" />
    <text class="name" x="11" y="23">${title.length > 23 && html`<title>${title}</title>`}${title.length > 23 ? `${title.slice(0, 21)}…` : title}</text>
    <text x="11" y="40">${step.state}${step.state === "done" && ` in ${step.durationSeconds.toFixed(2)} s`}</text>
    ${
      hasBar &&
      html`<text class="end" x=${CARD_WIDTH - 11} y="40">${percent(step.confidence)}</text>
      <rect class="track" x="11" y="48" width=${CARD_WIDTH - 22} height="5" rx="2.5" />
      <rect class="bar ${level(step.confidence)}" x="11" y="48" width=${(CARD_WIDTH - 22) * step.confidence} height="5" rx="2.5" />`
    }
    ${badges.map(
      (
        [text, tone],
        n,
      ) => html`<g class="tag ${tone}" transform="translate(${CARD_WIDTH - 66 * (badges.length - n)} -9)">
      <rect width="60" height="17" rx="8.5" /><text x="30" y="12">${text}</text></g>`,
    )}
  </g>`;
}

// Adds an entity, or corrects one. Only what was changed is written.
import { useState } from "../libraries.min.js";
import { call } from "../lib/api.js";
import { href } from "../lib/route.js";
import { Failure, html, useWriter } from "../lib/ui.js";

const BLANK = {
  name: "",
  type: "Decision",
  observations: [],
  tags: [],
  about: [],
  significance: null,
};
const split = (text, at) =>
  text
    .split(at)
    .map((part) => part.trim())
    .filter(Boolean);

function steps(entity, form) {
  const name = form.get("name") ?? entity.name;
  // A browser gives a text area's line ends as CRLF.
  const observations = form
    .getAll("observation")
    .map((text) => text.replaceAll("\r\n", "\n").trim())
    .filter(Boolean);
  const given = {
    type: form.get("type").trim() || null,
    significance: Number(form.get("significance")) || null,
    tag: split(form.get("tags"), ","),
    about: split(form.get("about"), ","),
  };
  const former = entity === BLANK ? { tag: [], about: [] } : { ...entity, tag: entity.tags };
  const changed = Object.entries(given).filter(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(former[key]),
  );
  const added = observations.filter((text) => !entity.observations.includes(text));
  const removed = entity.observations.filter((text) => !observations.includes(text));
  const add = [
    "add",
    { name, ...Object.fromEntries(changed), observation: added, private: form.has("private") },
  ];
  // A refusal must find the old text still there. Letter case alone does not make an observation new.
  const folded = (text) => text.toLowerCase().split(/\s+/).join(" ");
  const gone = removed.filter((text) => !added.map(folded).includes(folded(text)));
  return gone.length ? [add, ["forget", { name, observation: gone }]] : [add];
}

export function EntityForm({ entity = BLANK, onDone }) {
  const [written, write] = useWriter();
  const [taken, setTaken] = useState(null);
  const save = async (event) => {
    event.preventDefault();
    const form = new FormData(event.target);
    const taken =
      form.has("name") && (await call("show", { name: form.get("name") }).catch(() => null));
    setTaken(taken?.entity);
    const reply = !taken && (await write(...steps(entity, form)));
    if (reply) onDone(reply.entity);
  };
  return html`<form class="fields" onSubmit=${save}>
    ${entity === BLANK && html`<label>Name<input name="name" required maxlength="500" /></label>`}
    ${[...entity.observations, ""].map(
      (text) => html`<label>${text ? "Observation (empty it to remove it)" : "New observation"}
      <textarea name="observation" rows="3" defaultValue=${text} /></label>`,
    )}
    <div class="row">
      <label class="grow">Type<input name="type" defaultValue=${entity.type} /></label>
      <label>Significance<input name="significance" type="number" min="1" max="10" required=${Boolean(entity.significance)} defaultValue=${entity.significance ?? ""} /></label>
    </div>
    <label>About<input name="about" placeholder="src/app.py:main, docs/" defaultValue=${entity.about.join(", ")} /></label>
    <label>Tags<input name="tags" defaultValue=${entity.tags.join(", ")} /></label>
    ${entity === BLANK && html`<label class="row"><input type="checkbox" name="private" /> Keep it private to this clone</label>`}
    ${
      taken &&
      html`<p class="notice bad" role="alert">That name is taken. Choose another, or correct${" "}
      <a href=${href({ node: `entity:${taken.name.toLowerCase()}` })}>${taken.name}</a>.</p>`
    }
    ${written.error && html`<${Failure} error=${written.error} />`}
    <div class="row">
      <button class="primary" disabled=${written.busy}>Save</button>
      <button type="button" onClick=${() => onDone(null)}>Cancel</button>
    </div>
  </form>`;
}

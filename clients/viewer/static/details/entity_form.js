// Adds an entity, or corrects one. Only what was changed is written.
import { useState } from "../libraries.min.js";
import { href } from "../lib/route.js";
import { html } from "../lib/format.js";
import { Failure, Private } from "../lib/ui.js";
import { useWriter, WriteButton } from "../lib/writing.js";

const BLANK = {
  name: "",
  type: "Decision",
  observations: [],
  tags: [],
  about: [],
  significance: null,
  private_observations: [],
  private_tags: [],
  private_about: [],
  private_fields: [],
};
const split = (text) =>
  text
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);
// A browser changes a text area's line ends.
const tidy = (text) => text.replace(/\r\n?/g, "\n").trim();

function addition(form) {
  return {
    name: form.get("name"),
    type: form.get("type").trim() || null,
    significance: Number(form.get("significance")) || null,
    observation: form.getAll("observation").map(tidy).filter(Boolean),
    tag: split(form.get("tags")),
    about: split(form.get("about")),
    private: form.has("private"),
    only_new: true,
  };
}

/** The items that were added and removed. One may hold a comma, and stays if its parts do. */
function listChange(former, text) {
  const parts = split(text);
  const kept = former.filter((item) => split(item).every((part) => parts.includes(part)));
  const known = kept.flatMap(split);
  return [parts.filter((one) => !known.includes(one)), former.filter((one) => !kept.includes(one))];
}

function correction(read, form) {
  const texts = form.getAll("observation").map(tidy);
  const edited = read.observations
    .map((old, n) => [old, texts[n]])
    .filter(([old, text]) => tidy(old) !== text);
  const [type, significance] = [form.get("type").trim(), Number(form.get("significance")) || null];
  const [add_tag, remove_tag] = listChange(read.tags, form.get("tags"));
  const [add_about, remove_about] = listChange(read.about, form.get("about"));
  return {
    name: read.name,
    type: type === read.type.trim() ? null : type,
    significance: significance === read.significance ? null : significance,
    add_observation: texts.slice(read.observations.length).filter(Boolean),
    remove_observation: edited.filter(([, text]) => !text).map(([old]) => old),
    reword: edited.filter(([, text]) => text),
    ...{ add_tag, remove_tag, add_about, remove_about },
  };
}

/** `onDone` gets the write's reply, or null if it was cancelled. */
export function EntityForm({ entity = BLANK, onDone }) {
  // The entity goes on changing; the form shows it, and is compared with it, as it was first read.
  const [read] = useState(entity);
  const [written, write] = useWriter();
  const [name, setName] = useState("");
  const isNew = read === BLANK;
  const save = async (event) => {
    event.preventDefault();
    const form = new FormData(event.target);
    setName(form.get("name"));
    const reply = await (isNew
      ? write("add", addition(form))
      : write("correct", correction(read, form)));
    if (reply) onDone(reply);
  };
  const caption = (text, isPrivate, items = []) =>
    html`<span>${text}<${Private} when=${isPrivate && !entity.private} /> ${!entity.private && items.join(", ")}</span>`;
  const listCaption = (text, items) => caption(text, items.length > 0, items);
  return html`<form class="fields" onSubmit=${save}>
    ${isNew && html`<label>Name<input name="name" required maxlength="500" /></label>`}
    ${read.observations.map(
      (text) => html`<label>
      ${caption("Observation (empty it to remove it)", entity.private_observations.includes(text))}
      <textarea name="observation" rows="3" defaultValue=${text} /></label>`,
    )}
    <label>New observation${!isNew && !entity.private && ", for the whole team"}<textarea name="observation" rows="3" /></label>
    <div class="row">
      <label class="grow">${caption("Type", entity.private_fields.includes("type"))}
        <input name="type" required=${!isNew && Boolean(read.type)} defaultValue=${read.type} /></label>
      <label>${caption("Significance", entity.private_fields.includes("significance"))}
        <input name="significance" type="number" min="1" max="10" required=${Boolean(read.significance)} defaultValue=${read.significance ?? ""} /></label>
    </div>
    <label>${listCaption("About", entity.private_about)}
      <input name="about" placeholder="src/app.py:main, docs/" defaultValue=${read.about.join(", ")} /></label>
    <label>${listCaption("Tags", entity.private_tags)}<input name="tags" defaultValue=${read.tags.join(", ")} /></label>
    ${isNew && html`<label class="row"><input type="checkbox" name="private" /> Keep it private to this clone</label>`}
    ${
      written.error?.code === "exists"
        ? html`<p class="notice bad" role="alert">That name is taken. Choose another, or correct${" "}
      <a href=${href({ node: `entity:${name.toLowerCase()}` })}>${name}</a>.</p>`
        : written.error && html`<${Failure} error=${written.error} />`
    }
    <div class="row">
      <${WriteButton} class="primary" disabled=${written.busy}>Save<//>
      <button type="button" onClick=${() => onDone(null)}>Cancel</button>
    </div>
  </form>`;
}

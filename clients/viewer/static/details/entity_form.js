// Adds an entity, or corrects one. Only what was changed is written.
import { Form, setDraft, useDraft } from "../lib/form.js";
import { html } from "../lib/format.js";
import { entityTarget, go, href } from "../lib/route.js";
import { update } from "../lib/store.js";
import { Failure, Private } from "../lib/ui.js";
import { useWriter, WriteButton } from "../lib/writing.js";

const ADDITION = "addition";
const BLANK = { name: "", type: "Decision", significance: "", added: "", tags: "", about: "" };
const split = (text) =>
  text
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);
// A browser changes a text area's line ends.
const tidy = (text) => text.replace(/\r\n?/g, "\n").trim();

export const correctionOf = (id) => `correction of ${id}`;

/** The entity goes on changing, so the draft keeps it as it was `read`, and is compared with that. */
export function startCorrection(id, { fields, ...read }) {
  setDraft(correctionOf(id), {
    read,
    title: read.name,
    type: read.type,
    significance: read.significance ?? "",
    added: "",
    tags: read.tags.join(", "),
    about: read.about.join(", "),
    ...Object.fromEntries(read.observations.map((text, n) => [`observation${n}`, text])),
  });
}

/** The items that were added and removed. One may hold a comma, and stays if its parts do. */
function listChange(former, text) {
  const parts = split(text);
  const kept = former.filter((item) => split(item).every((part) => parts.includes(part)));
  const known = kept.flatMap(split);
  return [parts.filter((one) => !known.includes(one)), former.filter((one) => !kept.includes(one))];
}

function changesIn({ read, ...typed }) {
  const edited = read.observations
    .map((old, n) => [old, tidy(typed[`observation${n}`])])
    .filter(([old, text]) => tidy(old) !== text);
  const [type, significance] = [typed.type.trim(), Number(typed.significance) || null];
  const [add_tag, remove_tag] = listChange(read.tags, typed.tags);
  const [add_about, remove_about] = listChange(read.about, typed.about);
  const title = typed.title !== read.name && `Title: ${typed.title}`;
  return {
    type: type === read.type.trim() ? null : type,
    significance: significance === read.significance ? null : significance,
    add_observation: [tidy(typed.added), title].filter(Boolean),
    remove_observation: edited.filter(([, text]) => !text).map(([old]) => old),
    reword: edited.filter(([, text]) => text),
    ...{ add_tag, remove_tag, add_about, remove_about },
  };
}

export function Correction({ id }) {
  const [written, write] = useWriter();
  const name = correctionOf(id);
  const read = useDraft(name)?.read;
  if (!read) return null;
  const kind = id.split(":", 1)[0];
  const save = async (values) => {
    const reply = await write("correct", { name: id, ...changesIn(values) });
    if (reply) update({ written: { id, reply } });
    return reply;
  };
  const observation = (field, text, n) => html`<label>
    <span>Observation (empty it to remove it)
      <${Private} when=${!read.private && read.private_observations.includes(text)} /></span>
    <textarea ...${field(`observation${n}`)} rows="3" /></label>`;
  return html`<${Form} name=${name} class="fields" onSubmit=${save}>${(field) => html`
    ${["lesson", "session"].includes(kind) && html`<label>Title<input ...${field("title")} required /></label>`}
    ${read.observations.map((text, n) => observation(field, text, n))}
    ${kind === "lesson" && html`<p><small>An outcome starts with fixed, failed or unknown, as in “Outcome: fixed. The tests pass.”</small></p>`}
    <label>New observation${!read.private && ", for the whole team"}<textarea ...${field("added")} rows="2" /></label>
    ${kind === "entity" && html`<${Sorting} field=${field} read=${read} />`}
    ${kind !== "session" && html`<${Places} field=${field} read=${read} />`}
    ${written.error && html`<${Failure} error=${written.error} />`}
    <${Buttons} busy=${written.busy} onCancel=${() => setDraft(name, null)} />`}<//>`;
}

export function Addition() {
  const [written, write] = useWriter();
  const save = async (values) => {
    const reply = await write("add", {
      name: values.name,
      type: values.type.trim() || null,
      significance: Number(values.significance) || null,
      observation: [tidy(values.added)].filter(Boolean),
      tag: split(values.tags),
      about: split(values.about),
      private: Boolean(values.private),
      only_new: true,
    });
    if (!reply) return null;
    const to = entityTarget(reply.entity.name);
    update({ written: { id: to.node, reply } });
    go(to);
    return reply;
  };
  const cancel = () => (setDraft(ADDITION, null), go({ node: null }));
  return html`<${Form} name=${ADDITION} initial=${BLANK} class="fields" onSubmit=${save}>${(
    field,
    values,
  ) => html`
    <label>Name<input ...${field("name")} required maxlength="500" /></label>
    <label>New observation<textarea ...${field("added")} rows="3" /></label>
    <${Sorting} field=${field} />
    <${Places} field=${field} />
    <label class="row"><input ...${field("private", "checkbox")} /> Keep it private to this clone</label>
    ${written.error && html`<${Refusal} error=${written.error} name=${values.name} />`}
    <${Buttons} busy=${written.busy} onCancel=${cancel} />`}<//>`;
}

function Refusal({ error, name }) {
  if (error.code !== "exists") return html`<${Failure} error=${error} />`;
  return html`<p class="notice bad" role="alert">That name is taken. Choose another, or correct${" "}
    <a class="mention" href=${href(entityTarget(name))}>${name}</a>.</p>`;
}

function Sorting({ field, read }) {
  const mark = (name) =>
    html`<${Private} when=${read && !read.private && read.private_fields.includes(name)} />`;
  return html`<div class="row">
    <label class="grow"><span>Type${mark("type")}</span>
      <input ...${field("type")} required=${Boolean(read?.type)} /></label>
    <label><span>Significance${mark("significance")}</span>
      <input ...${field("significance", "number")} min="1" max="10" required=${Boolean(read?.significance)} /></label>
  </div>`;
}

function Places({ field, read }) {
  const mark = (name) => {
    const hidden = read && !read.private ? read[`private_${name}`] : [];
    return html`<${Private} when=${hidden.length > 0} /> ${hidden.join(", ")}`;
  };
  return html`<label><span>About${mark("about")}</span>
      <input ...${field("about")} placeholder="src/app.py:main, docs/" /></label>
    <label><span>Tags${mark("tags")}</span><input ...${field("tags")} /></label>`;
}

function Buttons({ busy, onCancel }) {
  return html`<div class="row">
    <${WriteButton} class="primary" disabled=${busy}>Save<//>
    <button type="button" onClick=${onCancel}>Cancel</button>
  </div>`;
}

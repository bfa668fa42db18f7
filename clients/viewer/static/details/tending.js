// Confirm, correct, share or dismiss something, wherever it is shown.
import { useLayoutEffect, useRef, useState } from "../libraries.min.js";
import { call } from "../lib/api.js";
import { useDraft } from "../lib/form.js";
import { html } from "../lib/format.js";
import { update, useStore } from "../lib/store.js";
import { Badge, Failure, Notes } from "../lib/ui.js";
import { useWriter, WriteButton } from "../lib/writing.js";
import { Correction, correctionOf, startCorrection } from "./entity_form.js";
import { Publication } from "./publication.js";

/**
 * `shared` is "partly", "wholly" or nothing. `path` is a chat's.
 */
export function Tending({ id, path, shared, confirmed, onDismissed }) {
  const [written, write] = useWriter();
  const [asked, ask] = useState(null);
  const [unread, setUnread] = useState(null);
  const draft = useDraft(correctionOf(id));
  const isChat = id.startsWith("session:");
  const box = useFocusKept(`${asked} ${Boolean(draft)} ${confirmed} ${shared}`);
  const act = async (op) => {
    const reply = await write(op, { name: id });
    if (!reply) return;
    update({ written: { id, reply } });
    ask(null);
    if (op === "forget") onDismissed?.();
  };
  const correct = async () => {
    try {
      startCorrection(id, isChat ? await notesOn(path) : (await call("show", { name: id })).entity);
      setUnread(null);
    } catch (error) {
      setUnread(error);
    }
  };
  const button = (op, label, tone) =>
    html`<${WriteButton} key=${label} class=${tone} onClick=${() => act(op)}>${label}<//>`;
  const cancel = html`<button onClick=${() => ask(null)}>Cancel</button>`;
  const steps = {
    share: html`<${Publication} id=${id} cancel=${cancel} publish=${button("share", "Yes, share", "primary")} />`,
    dismiss: html`<p>${dismissal(isChat, shared)}</p>
      <div class="row">${cancel}${button("forget", "Yes, dismiss", "danger")}</div>`,
  };
  const choices = html`<div class="row wrap">
    ${!isChat && !confirmed && button("confirm", "Confirm")}
    <${WriteButton} onClick=${correct}>Correct<//>
    ${(isChat || shared !== "wholly") && html`<${WriteButton} onClick=${() => ask("share")}>Share<//>`}
    <${WriteButton} onClick=${() => ask("dismiss")}>Dismiss<//></div>`;
  const error = written.error ?? unread;
  return html`<div class="tending" tabindex="-1" ...${box}>
    ${draft ? html`<${Correction} id=${id} />` : (steps[asked] ?? choices)}
    ${error && html`<${Failure} error=${error} />`}
    <${Written} id=${id} />
  </div>`;
}

/** Of a chat, only the title and the notes can be corrected. */
async function notesOn(path) {
  const { title, noted } = await call("chat", { path, limit: 1 });
  const unnoted = {
    type: "",
    observations: [],
    tags: [],
    about: [],
    significance: null,
    private: true,
  };
  return { ...(noted ?? unnoted), name: title };
}

function dismissal(isChat, shared) {
  const what = isChat ? "this chat, and all that was drawn from it," : "it";
  const team = shared ? " The team loses it too, once you commit the change file." : "";
  return `Take ${what} out of the answers for good?${team}`;
}

/** When a step takes away the button that had the keyboard, this keeps it near. */
function useFocusKept(step) {
  const [ref, wasUsed] = [useRef(), useRef(false)];
  useLayoutEffect(() => {
    if (wasUsed.current && document.activeElement === document.body) {
      (ref.current.querySelector("textarea, input") ?? ref.current).focus();
    }
  }, [step]);
  return { ref, onClick: () => (wasUsed.current = true) };
}

export function notesOf({ file, notes }) {
  return [...(file ? [`Commit \`${file}\` to share it.`] : []), ...notes];
}

function Written({ id }) {
  const written = useStore("written");
  const notes = written?.id === id && !written.reply.entity.forgotten ? notesOf(written.reply) : [];
  return html`<div role="status"><${Notes} notes=${notes} /></div>`;
}

export function Confirmed({ when }) {
  return when ? html`<${Badge} tone="good" title="You have vouched for it">confirmed<//>` : null;
}

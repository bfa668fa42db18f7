// The one form. What is typed stays, through updates, other views and a reload, until it is saved.
import { html } from "./format.js";
import { store, update, useStore } from "./store.js";

export function useDraft(name) {
  return useStore("drafts")[name];
}

/** Null throws it away. */
export function setDraft(name, values) {
  const { [name]: _, ...others } = store.drafts;
  update({ drafts: values ? { ...others, [name]: values } : others });
}

/**
 * `children` gets `field`, which gives the props of an input by its name, and the values.
 * The draft is thrown away if `onSubmit` gives or resolves to anything but null or false.
 */
export function Form({ name, initial = {}, onSubmit, children, ...rest }) {
  const values = useDraft(name) ?? initial;
  const set = (key, value) => setDraft(name, { ...(store.drafts[name] ?? initial), [key]: value });
  const field = (key, type) =>
    type === "checkbox"
      ? { name: key, type, checked: Boolean(values[key]), onChange: (e) => set(key, e.target.checked) }
      : { name: key, type, value: values[key] ?? "", onInput: (e) => set(key, e.target.value) };
  const submit = async (event) => {
    event.preventDefault();
    if (![null, false].includes(await onSubmit(values))) setDraft(name, null);
  };
  const onKey = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
  };
  return html`<form ...${rest} onSubmit=${submit} onKeyDown=${onKey}>${children(field, values)}</form>`;
}

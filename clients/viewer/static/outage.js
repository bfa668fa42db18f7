// What to do when the daemon or the viewer's server is gone.
import { useState } from "./libraries.min.js";
import { call } from "./lib/api.js";
import { Form } from "./lib/form.js";
import { html } from "./lib/format.js";
import { useStore } from "./lib/store.js";

const OWN_ADDRESS = /http:\/\/(127\.0\.0\.1|localhost):\d+\/\?token=[\w-]+/;

export function Outage() {
  const Advice = { stopped: Stopped, lost: Lost }[useStore("link")];
  return Advice && html`<div class="outage" role="alert"><${Advice} /></div>`;
}

function Stopped() {
  const [{ isStarting, error }, setState] = useState({});
  const start = () => {
    setState({ isStarting: true });
    call("status", {}, { mayStart: true }).catch((error) => setState({ error }));
  };
  return html`<p><strong>The daemon is stopped.</strong> What is shown may be out of date.
      ${" "}${error?.message}</p>
    <button class="primary" disabled=${isStarting} onClick=${start}>
      ${isStarting ? "Starting…" : "Start the daemon"}</button>`;
}

/** A new server has a new token, and gives it to no page: only the user can bring it. */
function Lost() {
  const [isWrong, setWrong] = useState(false);
  const moveOn = ({ address = "" }) => {
    const [found] = address.match(OWN_ADDRESS) ?? [];
    setWrong(!found);
    if (found) location.replace(found + location.hash);
    return Boolean(found);
  };
  return html`<p><strong>This page has lost its server.</strong> Run <code>loregraph view</code> again, and paste its address to go on from here.
      ${isWrong && html` <strong>That is not such an address.</strong>`}</p>
    <${Form} name="address" class="row" onSubmit=${moveOn}>${(field) => html`
      <input ...${field("address")} aria-label="New address" autocomplete="off"
        placeholder="http://127.0.0.1:8080/?token=…" />
      <button class="primary">Go on</button>`}<//>`;
}

// Writes that count once, however often they are clicked or sent.
import { useRef, useState } from "../libraries.min.js";
import { call, refresh } from "./api.js";
import { html } from "./format.js";

// After these, the daemon may or may not have written.
const UNANSWERED = ["lost", "timeout", "stopping", "stopped"];

/**
 * Runs one write at a time, and keeps what the last one said. One that got no answer is tried
 * again under the same id, so it counts once.
 */
export function useWriter() {
  const [state, setState] = useState({});
  const open = useRef({});
  const write = async (op, args = {}) => {
    if (open.current.isUnderWay) return null;
    const sent = JSON.stringify([op, args]);
    const requestId =
      open.current.sent === sent ? open.current.requestId : crypto.randomUUID().replaceAll("-", "");
    open.current = { isUnderWay: true };
    setState({ busy: true });
    const outcome = await call(op, args, { requestId }).then(
      (reply) => ({ reply }),
      (error) => ({ error }),
    );
    open.current = UNANSWERED.includes(outcome.error?.code) ? { sent, requestId } : {};
    setState(outcome);
    refresh();
    return outcome.reply ?? null;
  };
  return [state, write];
}

/** The second click of a double click does nothing, even on a button that the first one brought. */
export function WriteButton({ onClick, children, ...rest }) {
  const once = (event) => (event.detail > 1 ? event.preventDefault() : onClick?.());
  return html`<button ...${rest} onClick=${once}>${children}</button>`;
}

// Requests to the server, and the socket that says when their answers may have changed.
import { useEffect, useRef, useState } from "../libraries.min.js";
import { store, update, useStore } from "./store.js";

const token = new URLSearchParams(location.search).get("token");
const REST_MS = 350;
const RETRY_MS = 1000;
const PASSING = ["indexing", "rebuilding", "busy"];

export async function call(op, args = {}, { signal, requestId } = {}) {
  const headers = { Authorization: `Bearer ${token}`, "X-Errors-In-Body": "1" };
  if (requestId) headers["X-Request-Id"] = requestId;
  let reply;
  try {
    const body = JSON.stringify(args);
    reply = await (await fetch(`/api/${op}`, { method: "POST", headers, body, signal })).json();
  } catch {
    const message = "The viewer's server does not answer. Run `loregraph view` again.";
    reply = { error: { code: "lost", message } };
  }
  if (reply.error) throw Object.assign(new Error(reply.error.message), reply.error);
  return reply;
}

export function refresh() {
  update({ version: store.version + 1 });
}

/**
 * The answer to a query, asked again when the log grows. With null `args`, nothing is asked.
 * With `keep`, the last answer stays on show while the next is on its way, as it always does for a
 * longer one.
 */
export function useQuery(op, args = {}, { keep = false, follow = true } = {}) {
  const version = useStore("version");
  const key = args && JSON.stringify([op, args]);
  const subject = JSON.stringify([op, { ...args, limit: 0 }]);
  const [state, setState] = useState({});
  const ask = useRef(() => {});
  useEffect(() => {
    if (!key) return undefined;
    const abort = new AbortController();
    let isAsking = false;
    let isOutdated = false;
    // One request at a time, so that a busy log cannot starve a slow query.
    const again = async () => {
      isOutdated = isAsking;
      if (isAsking || abort.signal.aborted) return;
      isAsking = true;
      const outcome = await call(op, args, { signal: abort.signal }).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (abort.signal.aborted) return;
      isAsking = false;
      setState({ key, subject, ...outcome });
      const pending = Object.keys(outcome.data?.pending ?? {}).filter((n) => n !== "embeddings");
      if (isOutdated) again();
      else if (PASSING.includes(outcome.error?.code) || pending.length) setTimeout(again, RETRY_MS);
    };
    ask.current = again;
    again();
    return () => abort.abort();
  }, [key]);
  const seen = useRef(version);
  useEffect(() => {
    if (follow && seen.current !== version) ask.current();
    seen.current = version;
  }, [version]);
  if (key && state.key === key) return state;
  return { loading: Boolean(key), data: key && (keep || state.subject === subject) ? state.data : undefined };
}

export function connect() {
  let position;
  let timer;
  const open = () => {
    const socket = new WebSocket(`ws://${location.host}/ws?token=${token}`);
    socket.onmessage = ({ data }) => {
      const now = JSON.parse(data).position;
      const link = now === null ? "stopped" : "live";
      const isNews = now !== null && (now !== position || store.link !== "live");
      if (link !== store.link) update({ link });
      position = now;
      if (isNews) timer ??= setTimeout(() => ((timer = undefined), refresh()), REST_MS);
    };
    socket.onclose = () => {
      update({ link: "lost" });
      setTimeout(open, RETRY_MS);
    };
  };
  open();
}

// Requests to the server, and answers that keep up with the repository.
import { useLayoutEffect, useRef, useState } from "../libraries.min.js";
import { store, update, useStore } from "./store.js";

export const token = new URLSearchParams(location.search).get("token");
const RETRY_MS = 1000;
const PASSING = ["indexing", "rebuilding", "busy"];
// The frame tells of these once, and what is on show stays.
const AWAY = ["stopped", "stopping", "lost", "unauthorised"];

const underWay = new Set();
export const isAsking = () => store.version === 0 || underWay.size > 0;

/** Whether an answer may yet grow. Embeddings only reorder it, and take long. */
export const isIndexing = (pending = {}) =>
  Object.keys(pending).some((name) => name !== "embeddings");

/** Resolves when no query is waiting for its answer, or after so long. */
export function whenAnswered(patienceMs) {
  const late = new Promise((done) => setTimeout(done, patienceMs));
  return Promise.race([Promise.all(underWay), late]);
}

export async function call(op, args = {}, { signal, requestId, mayStart = false } = {}) {
  const headers = { Authorization: `Bearer ${token}`, "X-Errors-In-Body": "1" };
  if (requestId) headers["X-Request-Id"] = requestId;
  if (!mayStart) headers["X-No-Start"] = "1";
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
 * The answer to a query, asked again when it may have changed. With null `args`, nothing is asked.
 * With `keep`, the last answer stays on show while the next is on its way, as it always does for a
 * longer one.
 */
export function useQuery(op, args = {}, { keep = false, follow = true } = {}) {
  const version = useStore("version");
  // Asked after the socket's first word, an answer is as new as that word, and is not asked twice.
  const key = args && version > 0 && JSON.stringify([op, args]);
  const subject = JSON.stringify([op, { ...args, limit: 0 }]);
  const [state, setState] = useState({});
  const ask = useRef(() => {});
  useLayoutEffect(() => {
    if (!key) return undefined;
    const abort = new AbortController();
    let isWaiting = false;
    let isOutdated = false;
    let askedAt;
    // One request at a time, so that a busy log cannot starve a slow query.
    const again = async () => {
      isOutdated = isWaiting;
      if (isWaiting || abort.signal.aborted) return;
      isWaiting = true;
      askedAt = store.version;
      const asked = call(op, args, { signal: abort.signal }).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      underWay.add(asked);
      const outcome = await asked;
      underWay.delete(asked);
      if (abort.signal.aborted) return;
      isWaiting = false;
      const isAway = AWAY.includes(outcome.error?.code);
      setState((old) =>
        isAway && old.key === key && old.data ? old : { key, subject, ...outcome },
      );
      const isEarly = PASSING.includes(outcome.error?.code) || isIndexing(outcome.data?.pending);
      if (isOutdated) again();
      else if (isEarly) setTimeout(again, RETRY_MS);
    };
    ask.current = () => askedAt !== store.version && again();
    again();
    return () => abort.abort();
  }, [key]);
  useLayoutEffect(() => {
    if (follow || state.error) ask.current();
  }, [version]);
  if (key && state.key === key) return state;
  return {
    loading: Boolean(args),
    data: key && (keep || state.subject === subject) ? state.data : undefined,
  };
}

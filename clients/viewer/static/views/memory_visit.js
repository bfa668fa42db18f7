// Where the last visit ended. The daemon keeps that for the next; the tab keeps it for this one.
import { useEffect } from "../libraries.min.js";
import { call, token, useQuery } from "../lib/api.js";
import { update, useStore } from "../lib/store.js";

// Another repository may be served on this port next.
const KEPT = `seen ${token}`;

/** What the log holds at this position is no longer new. */
export function markSeen(position) {
  sessionStorage.setItem(KEPT, position);
  update({ seen: position });
}

/** An answer with `seen`, which stays the same through this visit's reloads. */
export function useLastVisit() {
  const seen = useStore("seen") ?? JSON.parse(sessionStorage.getItem(KEPT));
  const last = useQuery("visit", seen === null ? {} : null, { follow: false });
  useEffect(() => {
    if (last.data) markSeen(last.data.seen);
  }, [last.data]);
  return seen === null ? last : { data: { seen } };
}

/** The next visit starts from the last position that was on show in a visible tab. */
export function useVisitKept(position) {
  useEffect(() => {
    // If this fails, the next visit only has more that is new.
    const keep = () =>
      position && !document.hidden && call("visit", { seen: position }).catch(() => {});
    keep();
    document.addEventListener("visibilitychange", keep);
    return () => document.removeEventListener("visibilitychange", keep);
  }, [position]);
}

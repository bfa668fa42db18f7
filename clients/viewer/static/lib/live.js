// The socket that says when answers may have changed: the log grew, or a file was saved.
import { refresh, token } from "./api.js";
import { store, update } from "./store.js";

const REST_MS = 250;
const RETRY_MS = 1000;
let isDue = false;
let isResting = false;

/** The first news is followed at once, a burst is followed together, and a hidden page waits. */
function catchUp() {
  if (!isDue || isResting || document.hidden) return;
  [isDue, isResting] = [false, true];
  refresh();
  setTimeout(() => {
    isResting = false;
    catchUp();
  }, REST_MS);
}

let lastWord;
function hear(link, word) {
  if (word === lastWord) return;
  lastWord = word;
  update({ link });
  isDue ||= link === "live" || store.version === 0;
  catchUp();
}

export function connect() {
  const socket = new WebSocket(`ws://${location.host}/ws?token=${token}`);
  socket.onmessage = ({ data }) =>
    hear(JSON.parse(data).position === null ? "stopped" : "live", data);
  socket.onclose = () => {
    hear("lost", null);
    setTimeout(connect, RETRY_MS);
  };
}

document.addEventListener("visibilitychange", catchUp);

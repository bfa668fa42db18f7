// Light or dark: the system's, until the user chooses.
import { store, update } from "./store.js";

const system = matchMedia("(prefers-color-scheme: dark)");

function apply() {
  const chosen = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = chosen;
  update({ dark: chosen === "dark" });
}

export function switchTheme() {
  localStorage.setItem("theme", store.dark ? "light" : "dark");
  apply();
}

system.addEventListener("change", apply);
apply();

// Light or dark: the system's, until the user chooses.
import { observable } from "./observable.js";

const system = matchMedia("(prefers-color-scheme: dark)");
export const theme = observable({ dark: false });

function apply() {
  const chosen = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = chosen;
  theme.set({ dark: chosen === "dark" });
}

export function switchTheme() {
  localStorage.setItem("theme", theme.get().dark ? "light" : "dark");
  apply();
}

system.addEventListener("change", apply);
apply();

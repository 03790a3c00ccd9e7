// The system's light or dark theme, until someone chooses the other on this browser.

const root = document.documentElement;

export function restoreTheme() {
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  restoreTheme();
}

// The token that reads need from another machine. It is kept for as long as the tab is open.

import { byId } from "./dom.js";

const key = `a2a-node token ${location.pathname}`; // One host may have several nodes, under different paths.
const form = byId("sign-in");
const input = /** @type {HTMLInputElement} */ (byId("token"));

export function authorization() {
  const token = sessionStorage.getItem(key);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

// askForToken shows the form in place of the page, or the page again.
export function askForToken(needed) {
  if (form.hidden !== needed) return;
  form.hidden = !needed;
  byId("wrong-token").hidden = !sessionStorage.getItem(key);
  if (needed) input.focus();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem(key, input.value.trim());
  location.reload();
});

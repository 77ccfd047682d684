// Reads the node's API. The page polls, since a watch would begin by sending
// every card in the fleet, and says nothing of peers.

import { authorization } from "./token.js";

const timeout = 10_000;

// A Refusal is the node's own answer. Any other error means that none came.
export class Refusal extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
    // A proxy that passes on its own Host, and not the caller's address, gets 403.
    this.wantsToken = code === 401 || code === 403;
  }
}

export async function get(path, signal) {
  const response = await fetch(path, { cache: "no-store", headers: authorization(), signal: AbortSignal.any([signal, AbortSignal.timeout(timeout)]) });
  const body = await response.json();
  if (!response.ok) throw new Refusal(body.error);
  return body;
}

export const agentPath = (id) => `v1/agents/${id.split("/").map(encodeURIComponent).join("/")}`;

// poll passes {value} or {error} to show after each read, and rests while the
// tab is hidden. It returns a function that stops it, after which no late
// answer is shown.
export function poll(read, show, interval = 2000) {
  const controller = new AbortController();
  const { signal } = controller;
  async function step() {
    const result = await read(signal).then((value) => ({ value }), (error) => ({ error }));
    if (signal.aborted) return;
    setTimeout(resume, interval);
    show(result);
  }
  function resume() {
    if (document.hidden) document.addEventListener("visibilitychange", resume, { once: true, signal });
    else if (!signal.aborted) step();
  }
  step();
  return () => controller.abort();
}

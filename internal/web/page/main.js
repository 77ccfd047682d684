// Connects the views to the API, the URL and the keyboard.

import { AgentView } from "./agent.js";
import { get, poll } from "./api.js";
import { byId } from "./dom.js";
import { Facet, tags, teams } from "./facet.js";
import { showFleet } from "./fleet.js";
import { showNode, showOutage } from "./node.js";
import { Results } from "./results.js";
import { currentRoute, href } from "./route.js";
import { askForToken } from "./token.js";

const typingPause = 200;
const ledgerInterval = 5000;
const input = /** @type {HTMLInputElement} */ (byId("search"));

function followNode() {
  let node, peers, lastAnswer;
  let ledger = {};
  poll((signal) => Promise.all([get("v1/status", signal), get("v1/peers", signal)]), ({ value, error }) => {
    askForToken(Boolean(error?.wantsToken));
    showOutage(error?.wantsToken ? undefined : error, lastAnswer);
    if (error) return;
    [node, { peers }] = value;
    lastAnswer = new Date();
    showNode(node, ledger);
    showFleet(peers);
  });
  // The ledger's answer may wait on a voter, so it must not hold up the rest.
  poll((signal) => get("v1/ledger", signal), (answer) => {
    ledger = answer;
    if (node) showNode(node, ledger);
  }, ledgerInterval);
  addEventListener("resize", () => peers && showFleet(peers));
}

function followRoute() {
  const [results, facets, view] = [new Results(), [new Facet(tags), new Facet(teams)], new AgentView()];
  let shown = { agent: "" };
  let typing;

  function show() {
    const [before, route] = [shown, currentRoute()];
    const row = /** @type {HTMLElement} */ (document.querySelector("#results [aria-current]"));
    shown = route;
    if (route.search !== before.search) input.value = route.search;
    document.body.classList.toggle("open", route.agent !== "");
    results.show(route.search);
    for (const facet of facets) facet.show(route.search);
    view.show(route.agent);
    if (route.agent !== before.agent) (route.agent ? byId("agent") : row ?? input).focus();
  }

  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      history.replaceState(null, "", href({ search: input.value }));
      show();
    }, typingPause);
  });
  addEventListener("hashchange", show);
  show();
}

function followKeys() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const stops = [input, ...byId("results").querySelectorAll("a")];
    const [at, step] = [stops.indexOf(/** @type {HTMLAnchorElement} */ (event.target)), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (step && at >= 0) stops[at + step]?.focus();
    else if (event.target instanceof HTMLInputElement) return;
    else if (event.key === "/") input.focus();
    else if (event.key === "Escape" && currentRoute().agent) location.hash = href({ agent: "" });
    else return;
    event.preventDefault();
  });
}

followNode();
followRoute();
followKeys();

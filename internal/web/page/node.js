// The node that serves the page: who it is, and what needs attention.

import { Refusal } from "./api.js";
import { byId, html, render } from "./dom.js";
import { href } from "./route.js";
import { clip, code, count, facts, sentence, status, text, when } from "./text.js";

export function showNode(node, ledger) {
  document.title = `${clip(node.fleet, 63)} · a2a-node`;
  render(byId("fleet-name"), text(node.fleet));
  render(byId("viewpoint"), "Seen from ", html("strong", {}, text(node.name, 40)), " in ", html("strong", {}, text(node.region, 40)));
  render(byId("problems"), node.problems.length
    ? html("ul", { "aria-label": "Problems" }, node.problems.map((problem) => html("li", { class: "notice" }, sentence(problem))))
    : html("p", {}, status("up", "No problems")));
  render(byId("node"), facts(
    ["Address", code(node.address)],
    ["Publishes", [count(node.counts.published, "agent"), " in ", code(node.namespace)]],
    ["Credential", [Date.parse(node.credentialExpires) < Date.now() ? "expired " : "expires ", when(node.credentialExpires)]],
    ["Partners", node.fleets.length > 0 && node.fleets.map((name) => [html("a", { href: href({ search: `fleet:${name}` }) }, text(name, 40)), " "])],
    ["Ledger", describeLedger(ledger)],
    ["Model", node.model && [text(node.model.name, 80), ", ", text(node.model.state)]],
    ["Version", text(node.version)]));
}

function describeLedger({ value, error }) {
  if (!value) return error ? "unknown" : "…";
  if (!value.founded) return "not founded";
  const voters = `${value.voters.filter((voter) => voter.inContact).length} of ${count(value.voters.length, "voter")} in contact`;
  return value.quorum ? voters : [status("down", "no quorum"), " ", voters];
}

// showOutage says that the page has stopped following the node, or with no
// error that it follows again.
export function showOutage(error, lastAnswer) {
  document.body.classList.toggle("outage", Boolean(error));
  render(byId("outage"), error && html("p", { class: "notice" },
    html("strong", {}, error instanceof Refusal ? ["The node refuses: ", sentence(error.message), ". "] : "The node does not answer. "),
    lastAnswer && `This is what it said at ${lastAnswer.toLocaleTimeString()}. `,
    "The page keeps trying; check the node and any port-forward."));
}

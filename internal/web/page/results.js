// The list of agents, one page at a time.

import { get, poll, Refusal } from "./api.js";
import { byId, html, render } from "./dom.js";
import { currentRoute, href, partnerOf } from "./route.js";
import { parameters } from "./search.js";
import { code, count, empty, number, sentence, status, text } from "./text.js";

const pageSize = 20;

export class Results {
  #search;
  #tokens = []; // of each page after the first, up to the one shown
  #page;
  #stop;

  constructor() {
    byId("results").addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.matches("button[aria-disabled=false]")) this.#turn(target.id === "next");
    });
  }

  show(search) {
    if (search === this.#search) return this.#page && this.#draw();
    this.#search = search;
    this.#load([]);
  }

  #turn(forward) {
    this.#load(forward ? [...this.#tokens, this.#page.nextPageToken] : this.#tokens.slice(0, -1));
  }

  #load(tokens) {
    this.#stop?.();
    const path = `v1/agents?${parameters(this.#search, pageSize, tokens.at(-1))}`;
    this.#stop = poll((signal) => get(path, signal), ({ value, error }) => {
      if (tokens.length && (error instanceof Refusal || value?.agents.length === 0)) return this.#load([]);
      if (error) return this.#fail(error);
      const turned = tokens !== this.#tokens;
      [this.#tokens, this.#page] = [tokens, value];
      this.#draw();
      if (turned) byId("results").querySelector("ul")?.scrollTo(0, 0);
    });
  }

  #fail(error) {
    const refused = error instanceof Refusal;
    if (!refused && this.#page) return;
    this.#page = undefined;
    render(byId("count"));
    render(byId("results"), refused ? empty("The node cannot answer this", sentence(error.message)) : empty("No answer from the node"));
  }

  #draw() {
    const { agents, total } = this.#page;
    render(byId("count"), this.#search ? `${number(total)} found` : count(total, "agent"));
    if (total === 0) return render(byId("results"), nothing(this.#search));
    render(byId("results"), html("ul", { class: "rows" }, agents.map(row)), total > pageSize && pager(this.#page, this.#tokens.length));
  }
}

function nothing(search) {
  if (search) return empty("No agent matches", "Try other words or fewer filters, or browse by tag or team.");
  return empty("No agents yet", "Start a node with ", code("--card"), ", or run ", code("a2a-node publish card.json"), ".");
}

const confidence = (agent) => "confidence" in agent &&
  [html("span", { class: "confidence", title: "How likely it is to be what the search asks for" }, `${Math.round(100 * agent.confidence)}% fit`), " · "];

const partner = (agent) => partnerOf(agent.id) && [html("strong", { class: "partner" }, "Partner ", text(partnerOf(agent.id), 24)), " · "];

const privacy = (agent) => agent.visibleTo && [html("strong", { class: "private", title: `Visible to ${agent.visibleTo.join(", ")}` }, "Private"), " · "];

function row(agent) {
  const open = agent.id === currentRoute().agent;
  return html("li", { "data-key": agent.id },
    html("a", { href: href({ agent: agent.id }), "aria-current": open && "true" },
      html("span", { class: "line" }, html("strong", {}, text(agent.card.name)), status(agent.status)),
      html("span", { class: "summary" }, text(agent.card.description)),
      html("span", { class: "line muted" }, code(agent.id),
        html("span", {}, confidence(agent), partner(agent), privacy(agent), agent.version !== "" && [text(agent.version, 16), " · "], agent.instances > 1 ? count(agent.instances, "instance") : text(agent.region, 20)))));
}

// The buttons are never disabled outright, which would drop the focus.
function pager({ agents, total, nextPageToken }, index) {
  const button = (id, label, enabled) => html("button", { id, type: "button", "aria-disabled": String(!enabled) }, label);
  const skipped = index * pageSize;
  return html("nav", { class: "pager", "aria-label": "Pages" },
    html("span", { class: "muted" }, `${number(skipped + 1)}–${number(skipped + agents.length)} of ${number(total)}`),
    button("previous", "Previous", index > 0), button("next", "Next", nextPageToken));
}

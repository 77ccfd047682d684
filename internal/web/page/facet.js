// The tags, or the teams, of the agents that the search finds. Each is a link that narrows it.

import { get, poll } from "./api.js";
import { byId, html, render } from "./dom.js";
import { href } from "./route.js";
import { narrowed, parameters } from "./search.js";
import { number, text } from "./text.js";

const maxValues = 200;
const interval = 10_000;

// A list is the name of the element, of the API's path and of the answer's member.
export const tags = { list: "tags", filter: "tag", noun: "tag" };
export const teams = { list: "namespaces", filter: "namespace", noun: "team" };

export class Facet {
  #kind;
  #panel;
  #search = "";
  #stop;
  #draw; // shows the last answer again, since each link holds the open agent

  constructor(kind) {
    this.#kind = kind;
    this.#panel = byId(kind.list).closest("details");
    this.#panel.addEventListener("toggle", () => this.#load());
  }

  show(search) {
    if (search === this.#search && this.#stop) return this.#draw?.();
    this.#search = search;
    this.#load();
  }

  // Counting costs the node more than a lookup does, so it asks only while the list is open.
  #load() {
    this.#stop?.();
    this.#stop = undefined;
    if (!this.#panel.open) return;
    const { list, filter } = this.#kind;
    const query = parameters(this.#search, maxValues);
    this.#stop = poll((signal) => get(`v1/${list}?${query}`, signal), ({ value }) => {
      // The results say why the node gave no answer.
      this.#draw = () => render(byId(list), value && this.#items(value[list], value.total, query.getAll(filter)));
      this.#draw();
    }, interval);
  }

  #items(counts, total, chosen) {
    const { filter, noun } = this.#kind;
    const others = counts.filter((each) => !chosen.some((value) => value.toLowerCase() === each[filter]));
    const item = (value, count) => html("li", { "data-key": value },
      html("a", { href: href({ search: narrowed(this.#search, filter, value) }) }, text(value, 40), " ", html("span", { class: "muted" }, number(count))));
    return [
      others.map((each) => item(each[filter], each.count)),
      others.length === 0 && html("li", { class: "muted" }, `No ${noun} narrows this search.`),
      total > counts.length && html("li", { class: "muted" }, `and ${number(total - counts.length)} more: search to narrow them`),
    ];
  }
}

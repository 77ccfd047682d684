// The open agent: its card, its instances and its history.

import { agentPath, get, poll, Refusal } from "./api.js";
import { authentication, requirementsOf } from "./auth.js";
import { byId, html, render } from "./dom.js";
import { timeline } from "./history.js";
import { href, partnerOf } from "./route.js";
import { narrowed } from "./search.js";
import { clip, code, digest, empty, facts, link, notice, number, sentence, some, status, text, when } from "./text.js";

const maxItems = 100;
// Reading a history takes a voter's time, so it is read rarely, and whenever
// the instances change.
const historyInterval = 10_000;

export class AgentView {
  #id;
  #answer;
  #history;
  #stop;
  #stopHistory;

  constructor() {
    byId("agent").addEventListener("click", ({ target }) => target === byId("save-card") && save(this.#answer.value.agent));
  }

  show(id) {
    if (id !== this.#id) {
      this.#stop?.();
      this.#stopHistory?.();
      [this.#id, this.#answer, this.#history] = [id, {}, {}];
      if (id) this.#stop = poll((signal) => read(id, signal), (answer) => this.#take(answer));
    }
    this.#draw();
  }

  #take(answer) {
    if (answer.error && !(answer.error instanceof Refusal) && this.#answer.value) return;
    if (fingerprint(answer) !== fingerprint(this.#answer)) this.#followHistory();
    this.#answer = answer;
    this.#draw();
  }

  #followHistory() {
    this.#stopHistory?.();
    if (partnerOf(this.#id)) return; // The ledger records no imports.
    const path = `${agentPath(this.#id)}/history`;
    this.#stopHistory = poll((signal) => get(path, signal), (history) => {
      this.#history = history;
      this.#draw();
    }, historyInterval);
  }

  #draw() {
    if (!this.#id) return render(byId("agent"), empty("Choose an agent", "See its skills, where it runs, who signed it and what changed."));
    const { value, error } = this.#answer;
    render(byId("agent"), html("article", { "data-key": this.#id },
      html("a", { class: "close", href: href({ agent: "" }), "aria-keyshortcuts": "Escape" }, "Close"),
      value ? describe(value) : absent(this.#id, error),
      !partnerOf(this.#id) && section("History", this.#history.value?.total, timeline(this.#history))));
  }
}

// read gives the agent or, if the node has none to give, its reasons.
async function read(id, signal) {
  try {
    return await get(agentPath(id), signal);
  } catch (error) {
    if (error.code === 404) error.message = (await get(`${agentPath(id)}/why`, signal)).explanation.join(" ");
    throw error;
  }
}

// A link to the card would go without the token.
function save({ id, card }) {
  const url = URL.createObjectURL(new Blob([JSON.stringify(card)], { type: "application/json" }));
  html("a", { href: url, download: `${id.split("/")[1]}.json` }).click();
  URL.revokeObjectURL(url);
}

const fingerprint = ({ value, error }) => value?.instances.map((each) => each.nodeId + each.digest + each.visibleTo).join() ?? error?.name;

function absent(id, error) {
  if (!error) return html("p", { class: "empty" }, "Loading…");
  if (!(error instanceof Refusal)) return empty("No answer from the node");
  return empty(["This node does not serve ", text(id)], sentence(error.message));
}

function section(title, size, ...content) {
  return html("section", { "data-key": title }, html("h3", {}, title, size > 0 && html("span", { class: "size" }, number(size))), content);
}

function describe({ agent, instances, drift, auth }) {
  const { card } = agent;
  const skills = card.skills ?? [];
  const [team] = agent.id.split("/");
  return [
    html("header", {},
      html("h2", {}, text(card.name)),
      html("p", { class: "byline" }, status(agent.status), code(agent.id), agent.version !== "" && html("span", {}, "version ", text(agent.version, 40))),
      html("p", {}, text(card.description, 2000))),
    drift && notice("Drift: instances claim one version, but their cards differ. Compare the digests below."),
    facts(
      ["Team", html("a", { href: href({ search: narrowed("", "namespace", team) }) }, text(team))],
      ["Fleet", partnerOf(agent.id) && ["Imported from partner ", html("a", { href: href({ search: `fleet:${partnerOf(agent.id)}` }) }, text(partnerOf(agent.id)))]],
      ["Private", agent.visibleTo && ["Visible to ", text(agent.visibleTo.join(", "), 400)]],
      ["Endpoint", [link(agent.url), " ", html("span", { class: "muted" }, text(agent.binding, 40), " ", text(agent.protocolVersion, 20))]],
      ["Provider", card.provider && [text(card.provider.organization), " ", card.provider.url && link(card.provider.url)]],
      ["Docs", card.documentationUrl && link(card.documentationUrl)],
      ["Card", html("button", { id: "save-card", type: "button" }, "Save the signed JSON")]),
    section("Authentication", 0, authentication(auth, card)),
    section("Skills", skills.length, skills.length ? html("ul", { class: "skills" }, some(skills, maxItems, (each) => skill(each, partnerOf(agent.id)))) : html("p", { class: "muted" }, "The card lists none.")),
    section("Instances", instances.length, html("ul", { class: "instances" }, some(instances, maxItems, instance))),
  ];
}

function skill({ id, name, description, tags, securityRequirements }, partner) {
  const tag = (value) => html("li", {}, html("a", { href: href({ search: narrowed(partner && `fleet:${partner}`, "tag", value) }) }, text(value, 40)));
  return html("li", {},
    html("p", { class: "line" }, html("strong", {}, text(name)), code(id, 40)),
    html("p", { class: "muted" }, text(description, 1000)),
    securityRequirements?.length > 0 && html("p", { class: "muted" }, "This skill needs ", requirementsOf(securityRequirements), "."),
    html("ul", { class: "tags", "aria-label": "Tags" }, some(tags ?? [], 20, tag)));
}

function state(each) {
  if (each.hiddenBy) return status("down", "hidden");
  return each.draining ? status("stale", "draining") : status(each.status);
}

const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });

const share = (each) => html("p", { class: "share" },
  html("meter", { value: each.share, "aria-hidden": "true" }),
  html("span", {}, each.share > 0 ? `${percent.format(each.share)} of this node's calls` : "No new calls from this node",
    html("span", { class: "muted" }, ` · weight ${number(each.weight)}`)));

function instance(each) {
  return html("li", { "data-key": each.nodeId },
    html("p", { class: "line" },
      html("span", {}, html("strong", { title: clip(each.nodeId, 200) }, text(each.node)), html("span", { class: "muted" }, " in ", text(each.region))),
      state(each)),
    !each.hiddenBy && share(each),
    html("p", { class: "muted" }, each.version !== "" && [text(each.version, 40), " · "], digest(each.digest), each.lastContact && [" · last in contact ", when(each.lastContact)]),
    html("p", { class: "muted", title: `Key ${each.signer.keyId}` }, "Signed by ", code(each.signer.spiffeId), " · key\u00a0", code(each.signer.keyId.slice(0, 12))),
    each.visibleTo && html("p", { class: "muted" }, "Private, visible to ", text(each.visibleTo.join(", "), 400)),
    each.hiddenBy && notice("Hidden by policy: ", text(each.hiddenBy)));
}

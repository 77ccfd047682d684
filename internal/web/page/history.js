// An agent's latest events, as `a2a-node audit` tells them.

import { Refusal } from "./api.js";
import { html } from "./dom.js";
import { code, count, number, sentence, some, text, when } from "./text.js";

const maxChanges = 8;
const verbs = { published: "Published", changed: "Changed to", resealed: "Sealed again", withdrew: "Withdrawn", left: "Withdrawn as its node stopped" };

const remark = (...content) => html("p", { class: "muted" }, content);

export function timeline({ value, error }) {
  if (error) return remark(error instanceof Refusal ? ["Not available: ", sentence(error.message)] : "No answer from the node.");
  if (!value) return remark("Loading…");
  if (value.total === 0) return remark("The ledger has no entry about this agent yet.");
  return [
    html("ol", { class: "timeline" }, value.events.map(event)),
    value.total > value.events.length && remark(`The latest ${value.events.length}. `, code("a2a-node audit"), " prints them all."),
  ];
}

function event({ index, action, recordedAt, credential, instance }) {
  const { version, node, changes = [], moreChanges, missingRevisions, visibleTo, wasVisibleTo, staysPrivate, sealed } = instance ?? {};
  return html("li", { "data-key": index },
    html("p", { class: "line" }, html("strong", {}, verbs[action] ?? action, " ", text(version, 40)), when(recordedAt)),
    remark("by ", code(credential), node && [" on ", text(node)]),
    visibleTo && remark("Visible to ", text(visibleTo.join(", "), 400), wasVisibleTo && ["; it was visible to ", text(wasVisibleTo.join(", "), 400)]),
    staysPrivate && remark("Only the public card. A private one has taken its place."),
    sealed && remark("This node lacks its key, so it may be about another private agent."),
    missingRevisions && remark(`${count(missingRevisions, "revision")} before this never reached the history${visibleTo ? ", or had another audience" : ""}.`),
    changes.length > 0 && html("ul", { class: "changes" }, some(changes, maxChanges, change)),
    moreChanges && remark(`${number(moreChanges)} further changes are not listed.`));
}

function change({ path, old: before, new: after }) {
  const value = (tag, sign, json) => json !== undefined && [" ", html(tag, {}, sign, text(JSON.stringify(json), 120))];
  return html("li", {}, text(path), value("del", "− ", before), value("ins", "+ ", after));
}

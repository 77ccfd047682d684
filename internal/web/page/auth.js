// What a caller must present to an agent, and where its card says to get that.

import { html } from "./dom.js";
import { code, link, some, text } from "./text.js";

const maxListed = 10;
const kinds = {
  none: "no credential", bearer: "a bearer token", basic: "a user name and password", apiKey: "an API key", oauth2: "an OAuth 2 token",
  openIdConnect: "an OpenID Connect token", mtls: "a client certificate", unknown: "a credential of an unknown kind",
};

const joined = (items, separator) => [
  items.slice(0, maxListed).map((item, i) => [i > 0 && separator, item]),
  items.length > maxListed && "…",
];

// authentication takes the alternatives as the node has worked them out.
export function authentication(alternatives, card) {
  const needs = joined(alternatives.map((each) => html("strong", {}, each.kinds.map((kind) => kinds[kind]).join(" and "))), ", or ");
  const schemes = Object.entries(card.securitySchemes ?? {});
  return [
    html("p", {}, "A caller needs ", needs, "."),
    card.securityRequirements?.length > 0 && html("p", { class: "muted" }, "The card asks for ", requirementsOf(card.securityRequirements), "."),
    schemes.length > 0 && html("ul", { class: "schemes" }, some(schemes, maxListed, ([name, each]) => html("li", {}, code(name, 60), " ", scheme(each)))),
  ];
}

// requirementsOf names the schemes of each alternative, with their scopes.
export function requirementsOf(requirements) {
  const named = ([name, scopes]) => [code(name, 60), scopes?.list?.length > 0 && [" (", text(scopes.list.join(", ")), ")"]];
  const alternative = (schemes) => (schemes.length ? joined(schemes.map(named), " and ") : "nothing");
  return joined(requirements.map((each) => alternative(Object.entries(each.schemes ?? {}))), ", or ");
}

function scheme({ apiKeySecurityScheme: key, httpAuthSecurityScheme: http, oauth2SecurityScheme: oauth, openIdConnectSecurityScheme: openId, mtlsSecurityScheme: mtls }) {
  if (key) return ["is an API key in the ", text(key.location, 20), " ", code(key.name, 80)];
  if (http) return ["goes in the header ", code(`Authorization: ${http.scheme}`, 80)];
  if (openId) return ["is from ", link(openId.openIdConnectUrl)];
  if (mtls) return "is a client certificate";
  const [name, flow] = Object.entries(oauth?.flows ?? {})[0] ?? [];
  return flow && ["is by the OAuth flow ", text(name, 40), ", from ", link(flow.tokenUrl ?? flow.authorizationUrl)];
}

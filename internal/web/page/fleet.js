// The fleet as this node sees it: the map, and each region's nodes.

import { byId, html, render } from "./dom.js";
import { caption, map } from "./map.js";
import { code, count, some, status, text, when } from "./text.js";
import { linksOf, regionsOf } from "./topology.js";

// A region lists the nodes that are out of contact first, so these are seen.
const maxListed = 50;

export function showFleet(peers) {
  const regions = regionsOf(peers);
  render(byId("contact"), verdict(peers, regions));
  render(byId("map"), map(regions, linksOf(peers, regions), byId("map").clientWidth));
  render(byId("regions"), regions.map(region));
}

function verdict(peers, regions) {
  const lost = regions.filter((each) => each.lost);
  const away = peers.filter((peer) => !peer.inContact).length;
  if (lost.length) return status("down", [lost.length === 1 ? text(lost[0].name, 20) : count(lost.length, "region"), " out of contact"]);
  if (away) return status("stale", `${count(away, "node")} out of contact`);
  return status("up", peers.length === 1 ? "no other node yet" : `all ${count(peers.length, "node")} in contact`);
}

function region(each) {
  return html("details", { "data-key": each.name },
    html("summary", {}, html("strong", {}, text(each.name)), html("span", { class: "muted" }, each.home && "this region · ", each.lost ? status("down", caption(each)) : caption(each))),
    html("ul", {}, some(each.nodes, maxListed, node)));
}

function node({ id, name, address, inContact, lastContact, self, voter }) {
  return html("li", { class: "line", "data-key": id },
    html("span", {}, text(name), self && " (this node)", voter && " (voter)"),
    inContact ? code(address) : status("down", lastContact ? ["last seen ", when(lastContact)] : "out of contact"));
}

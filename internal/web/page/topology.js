// Reduces the fleet's nodes to regions and the links between them.

// localeCompare would make a collator for each comparison.
const collator = new Intl.Collator("en", { numeric: true });
const byName = (a, b) => collator.compare(a.name, b.name);

// regionsOf puts this node's region first and the rest by name, so that none
// moves on the map when contact changes.
export function regionsOf(peers) {
  const regions = [...Map.groupBy(peers, (peer) => peer.region)].map(([name, nodes]) => {
    const reached = nodes.filter((node) => node.inContact).length;
    nodes.sort((a, b) => a.inContact - b.inContact || byName(a, b));
    return { name, nodes, reached, lost: reached === 0, home: nodes.some((node) => node.self) };
  });
  return regions.sort((a, b) => Number(b.home) - Number(a.home) || byName(a, b));
}

// linksOf returns each pair of regions that a live link joins, and for each
// lost region one cut link to this node's. What lies beyond a cut is unknown.
export function linksOf(peers, regions) {
  const reached = new Map(peers.filter((peer) => peer.inContact).map((peer) => [peer.id, peer]));
  const position = new Map(regions.map((region, i) => [region.name, i]));
  const links = new Map();
  for (const peer of reached.values()) {
    for (const other of peer.links.map((id) => reached.get(id))) {
      if (!other?.links.includes(peer.id)) continue;
      const [from, to] = [position.get(peer.region), position.get(other.region)];
      if (from < to) links.set(`${from} ${to}`, { from, to, cut: false });
    }
  }
  const cuts = regions.flatMap((region, to) => (region.lost ? [{ from: 0, to, cut: true }] : []));
  return [...links.values(), ...cuts];
}

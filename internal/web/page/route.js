// The URL's fragment holds what is open: #NAMESPACE[.PARTNER]/NAME?q=SEARCH.

const agentId = /^[a-z0-9-]+(\.[a-z0-9_-]+)*\/[\p{L}\p{M}\p{N}-]+$/u;

export function currentRoute() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const agent = new URLSearchParams(`id=${path}`).get("id"); // never throws, as decodeURI would
  return { agent: agentId.test(agent) ? agent : "", search: new URLSearchParams(query.join("?")).get("q") ?? "" };
}

// href leads to the current route with these changes.
export function href(changes) {
  const { agent, search } = { ...currentRoute(), ...changes };
  return `#${encodeURI(agent)}${search && `?${new URLSearchParams({ q: search })}`}`;
}

// partnerOf gives the fleet of an imported agent, and "" for one of this fleet.
export const partnerOf = (id) => /^[^./]*\.([^/]*)/.exec(id)?.[1] ?? "";

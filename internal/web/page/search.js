// What is typed in the search: words, and filters such as tag:"card payments".

const filter = /(?<=^|\s)(tag|skill|region|namespace|fleet|status|version|auth|minConfidence):("(?:[^"]|"")*"|\S*)/g;

// parameters turns a search into a lookup. Unlike the API's default it
// includes agents that are down, which an operator most wants to see.
export function parameters(search, limit, pageToken) {
  const query = new URLSearchParams({ limit: String(limit) });
  for (const [, name, quoted] of search.matchAll(filter)) {
    const value = quoted.replace(/^"|"$/g, "").replaceAll('""', '"');
    if (value) query.append(name, value);
  }
  const words = search.replace(filter, "").trim();
  if (words) query.set("q", words);
  if (!query.has("status")) for (const each of ["up", "stale", "down"]) query.append("status", each);
  if (pageToken) query.set("pageToken", pageToken);
  return query;
}

// narrowed adds a filter to a search.
export const narrowed = (search, name, value) =>
  `${search.trim()} ${name}:${/[\s"]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value}`.trim();

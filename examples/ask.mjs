// Finds an agent through the local node, and sends it a message. Needs Node.js 18.
//   node ask.mjs payments 'score a refund' 900
import { randomUUID } from "node:crypto";

/** @type {(message: string) => never} */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @type {(url: string, options?: RequestInit) => Promise<any>} */
async function fetchJSON(url, options) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(60_000) });
  return response.ok ? response.json() : fail(`${response.status}: ${await response.text()}`);
}

if (process.argv.length !== 5) fail("usage: ask.mjs NAMESPACE NEED MESSAGE");
const [namespace, need, text] = process.argv.slice(2);
const node = process.env.A2A_NODE_API ?? "127.0.0.1:7421";

// Any team can publish any words, so name the one that may see the message.
const lookup = `http://${node}/v1/agents?${new URLSearchParams({ namespace, q: need, limit: "1" })}`;
const { agents, departed } = await fetchJSON(`${lookup}&status=up&status=stale&status=down`);
const best = departed ?? agents[0];
if (!best) fail(`no agent of ${namespace} matches: ${need}`);
const [agent] = (await fetchJSON(`${lookup}&binding=JSONRPC&protocolVersion=1.0&auth=none`)).agents;
if (!agent || (agent.id !== best.id && agent.score < (best.score * 2) / 3)) {
  fail(`the best match, ${best.id}, ${departed ? "has left" : "cannot be called"}, and no other comes close`);
}

const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
const { result, error } = await fetchJSON(agent.url, {
  method: "POST",
  headers: { "Content-Type": "application/json", "A2A-Version": "1.0" },
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { tenant: agent.tenant, message } }),
});
if (error) fail(error.message);
console.log(JSON.stringify(result, null, 2));

// Serves the card in the first argument with the SDK's own server. ORIGIN in the
// card stands for the server's. Once it listens it prints its origin and its
// public keys, as one line of JSON. A second argument may be:
//
//   legacyCompat  also answer 0.3 callers
//   toJSON        give the SDK the card in its JSON form, and not in its own
//   0.3           use that version of the SDK, which signs nothing
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import express from "express";

const [text, mode] = process.argv.slice(1);
const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });

async function currentHandler(json) {
  const { AgentCard, generateAgentCardSignature } = await import("@a2a-js/sdk");
  const { DefaultRequestHandler, InMemoryTaskStore } = await import("@a2a-js/sdk/server");
  const { agentCardHandler } = await import("@a2a-js/sdk/server/express");
  const typed = AgentCard.fromJSON(json);
  const sign = generateAgentCardSignature(privateKey, { alg: "ES256", kid: "author", typ: "JOSE" });
  const card = mode === "toJSON" ? AgentCard.toJSON(typed) : typed;
  const unset = undefined;
  const agentCardProvider = new DefaultRequestHandler(card, new InMemoryTaskStore(), unset, unset, unset, unset, unset, sign);
  return agentCardHandler({ agentCardProvider, legacyCompat: { enabled: mode === "legacyCompat" } });
}

async function oldHandler(card) {
  const { DefaultRequestHandler, InMemoryTaskStore } = await import("a2a-0.3/server");
  const { agentCardHandler } = await import("a2a-0.3/server/express");
  return agentCardHandler({ agentCardProvider: new DefaultRequestHandler(card, new InMemoryTaskStore()) });
}

const app = express();
const server = app.listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;
const handler = mode === "0.3" ? oldHandler : currentHandler;
app.use("/.well-known/agent-card.json", await handler(JSON.parse(text.replaceAll("ORIGIN", origin))));
console.log(JSON.stringify({ origin, jwks: { keys: [{ ...publicKey.export({ format: "jwk" }), kid: "author" }] } }));

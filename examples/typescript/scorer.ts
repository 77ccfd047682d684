// An agent on the official SDK, which is published for as long as it runs.
//   node dist/scorer.js
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { AgentCard, Message } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutor, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import { A2ANode } from "@a2a-node/client";
import express from "express";

const scorer: AgentExecutor = {
  execute({ userMessage, contextId }, events) {
    const text = Number(userMessage.parts[0]?.content?.value) < 500 ? "low risk" : "high risk";
    events.publish(
      AgentEvent.message(
        Message.fromJSON({ messageId: crypto.randomUUID(), contextId, role: "ROLE_AGENT", parts: [{ text }] }),
      ),
    );
    return Promise.resolve();
  },
  cancelTask: () => Promise.resolve(),
};

const app = express();
await using server = app.listen(0, "127.0.0.1");
await once(server, "listening");

const description = "Rates the risk of a refund, given its amount in dollars.";
const card = AgentCard.fromJSON({
  name: "Fraud Scorer",
  description,
  version: "2.1.0",
  supportedInterfaces: [
    {
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
      protocolBinding: "JSONRPC",
      protocolVersion: "1.0",
    },
  ],
  capabilities: { streaming: true },
  skills: [{ id: "score-refund", name: "Score a refund", description, tags: ["fraud"] }],
});
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), scorer);
app.use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));

// Leaving the scope drains the agent and withdraws it, and only then closes the server.
const stopped = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
await using publication = await new A2ANode().publish(card);
console.log(`serving at ${publication.agents[0].callUrl}`);
await stopped;

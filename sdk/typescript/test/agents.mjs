// Agents on the official SDK's servers, of A2A 1.0 and 0.3. Each streams a task that echoes its message.
import {
  AgentCard,
  SendMessageRequest,
  StreamResponse,
  Task,
  TaskArtifactUpdateEvent,
  TaskStatusUpdateEvent,
} from "@a2a-js/sdk";
import * as server from "@a2a-js/sdk/server";
import * as handlers from "@a2a-js/sdk/server/express";
import * as oldServer from "a2a-0.3/server";
import * as oldHandlers from "a2a-0.3/server/express";
import express from "express";
import { card, serve } from "./harness.mjs";

export const kinds = ["1.0", "0.3"].flatMap((version) =>
  ["JSONRPC", "HTTP+JSON"].map((binding) => ({ version, binding })),
);

function current(json, agent) {
  const { task, artifactUpdate, statusUpdate } = server.AgentEvent;
  return new server.DefaultRequestHandler(AgentCard.fromJSON(json), new server.InMemoryTaskStore(), {
    async execute({ taskId, contextId, userMessage }, events) {
      events.publish(task(Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } })));
      await agent.gate;
      const artifact = { artifactId: "echo", parts: [{ text: userMessage.parts[0].content.value }] };
      events.publish(artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
      events.publish(
        statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: { state: "TASK_STATE_COMPLETED" } })),
      );
    },
  });
}

function old(json, agent) {
  return new oldServer.DefaultRequestHandler(json, new oldServer.InMemoryTaskStore(), {
    async execute({ taskId, contextId, userMessage }, events) {
      events.publish({ kind: "task", id: taskId, contextId, status: { state: "working" } });
      await agent.gate;
      events.publish({
        kind: "artifact-update",
        taskId,
        contextId,
        artifact: { artifactId: "echo", parts: userMessage.parts },
      });
      events.publish({ kind: "status-update", taskId, contextId, status: { state: "completed" }, final: true });
      events.finished();
    },
  });
}

/** After hold(), an agent's tasks wait behind their first event until release(). */
export async function startAgent(t, { version = "1.0", binding = "JSONRPC" } = {}) {
  const app = express();
  const { address, close } = await serve(t, app);
  const url = `http://${address}/a2a`;
  const isOld = version === "0.3";
  const endpoint = isOld
    ? { supportedInterfaces: undefined, url, preferredTransport: binding, protocolVersion: "0.3.0" }
    : { supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: version }] };
  const agent = {
    card: card("Echo", { capabilities: { streaming: true }, ...endpoint }),
    headers: [],
    stopListening: close,
    hold() {
      agent.gate = new Promise((resolve) => (agent.release = resolve));
    },
  };
  const { jsonRpcHandler, restHandler, UserBuilder } = isOld ? oldHandlers : handlers;
  const options = {
    requestHandler: (isOld ? old : current)(agent.card, agent),
    userBuilder: UserBuilder.noAuthentication,
  };
  app.use((request, _, next) => (agent.headers.push(request.headers), next()));
  app.use("/a2a", (binding === "JSONRPC" ? jsonRpcHandler : restHandler)(options));
  return agent;
}

export function message(text) {
  return SendMessageRequest.fromJSON({
    message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] },
  });
}

/** Returns each event of a streamed task as its state or its text. A stream that was buffered would never end. */
export async function streamTask(client, agent, text) {
  agent?.hold();
  const seen = [];
  for await (const event of client.sendMessageStream(message(text))) {
    const { task, statusUpdate, artifactUpdate } = StreamResponse.toJSON(event);
    seen.push((task ?? statusUpdate)?.status.state ?? artifactUpdate.artifact.parts[0].text);
    agent?.release();
  }
  return seen;
}

export const completed = (text) => ["TASK_STATE_WORKING", text, "TASK_STATE_COMPLETED"];

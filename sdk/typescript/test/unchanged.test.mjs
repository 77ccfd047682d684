// The official SDK as it comes, given only a callUrl.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ClientFactory } from "@a2a-js/sdk/client";
import { ClientFactory as OldClientFactory } from "a2a-0.3/client";
import { completed, message, startAgent, streamTask } from "./agents.mjs";
import { startNode } from "./harness.mjs";

const reason = /no instance of payments\/echo .*draining/;

for (const binding of ["JSONRPC", "HTTP+JSON"]) {
  test(`the SDK streams a task over ${binding}, and shows the node's reason when no instance can take one`, async (t) => {
    const [node, agent] = await Promise.all([startNode(t), startAgent(t, { binding })]);
    const [{ callUrl }] = await node.publish(agent.card);
    const client = await new ClientFactory().createFromUrl(callUrl);
    assert.deepEqual(await streamTask(client, agent, "对账 😀"), completed("对账 😀"));

    await node.write("POST", "/v1/drain");
    await assert.rejects(client.sendMessage(message("a")), reason);
    await assert.rejects(streamTask(client, undefined, "a"), reason);
  });

  test(`the SDK of A2A 0.3 does the same over ${binding}`, async (t) => {
    const [node, agent] = await Promise.all([startNode(t), startAgent(t, { binding, version: "0.3" })]);
    const [{ callUrl }] = await node.publish(agent.card);
    const client = await new OldClientFactory().createFromUrl(callUrl);
    const request = () => ({
      message: { kind: "message", messageId: crypto.randomUUID(), role: "user", parts: [{ kind: "text", text: "a" }] },
    });
    agent.hold();
    const seen = [];
    for await (const event of client.sendMessageStream(request())) {
      seen.push(event.status?.state ?? event.artifact.parts[0].text);
      agent.release();
    }
    assert.deepEqual(seen, ["working", "a", "completed"]);

    await node.write("POST", "/v1/drain");
    await assert.rejects(client.sendMessage(request()), reason);
    await assert.rejects(client.sendMessageStream(request()).next(), reason);
  });
}

test("the SDK shows the node's reason when the only instance does not answer", async (t) => {
  const [node, agent] = await Promise.all([startNode(t), startAgent(t)]);
  const [{ callUrl }] = await node.publish(agent.card);
  const client = await new ClientFactory().createFromUrl(callUrl);
  agent.stopListening();
  await assert.rejects(client.sendMessage(message("a")), /payments\/echo.*refused/s);
  await assert.rejects(streamTask(client, undefined, "a"), /payments\/echo.*refused/s);
});

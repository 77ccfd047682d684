import assert from "node:assert/strict";
import { test } from "node:test";
import { completed, kinds, message, startAgent, streamTask } from "./agents.mjs";
import { card, startNode } from "./harness.mjs";

for (const kind of kinds) {
  test(`connect streams a task from an agent of A2A ${kind.version} over ${kind.binding}, or shows the node's reason`, async (t) => {
    const [node, agent] = await Promise.all([startNode(t), startAgent(t, kind)]);
    await node.publish(agent.card);
    const client = await node.client.connect("payments/echo");
    assert.deepEqual(await streamTask(client, agent, "hello"), completed("hello"));
    const task = await client.sendMessage(message("again"));
    assert.equal((await client.getTask({ id: task.id })).artifacts[0].parts[0].content.value, "again");

    await node.write("POST", "/v1/drain");
    await assert.rejects(client.sendMessage(message("a")), /no instance of payments\/echo/);
    await assert.rejects(streamTask(client, undefined, "a"), /no instance of payments\/echo/);
  });
}

test("a client follows its agent to a new endpoint, within its range of versions", async (t) => {
  const [node, first, second] = await Promise.all([startNode(t), startAgent(t), startAgent(t)]);
  await node.publish(first.card);
  const clients = [
    await node.client.connect("payments/echo@>=1.0.0 <2"),
    await node.client.connect(await node.client.best({ namespace: "payments", version: "^1" })),
  ];
  await node.publish({ ...second.card, version: "1.1.0" });
  for (const client of clients) await client.sendMessage(message("a"));
  assert.deepEqual([first.headers.length, second.headers.length], [0, 2]);

  await node.publish({ ...second.card, version: "2.0.0" });
  for (const client of clients) await assert.rejects(client.sendMessage(message("a")), /no instance of payments\/echo/);
});

test("an agent gets the headers meant for it, and never the node's token", async (t) => {
  const [node, agent] = await Promise.all([startNode(t), startAgent(t)]);
  await node.publish(agent.card);
  await (await node.client.connect("payments/echo")).sendMessage(message("a"));
  await (await node.client.connect("payments/echo", { headers: { Authorization: "Bearer mine\n" } })).sendMessage(
    message("a"),
  );
  const own = (url, init) => fetch(url, { ...init, headers: [...init.headers, ["Authorization", "Bearer fetched"]] });
  await (await node.client.connect("payments/echo", { fetch: own })).sendMessage(message("a"));
  const standard = new Headers({ Authorization: "Bearer standard" });
  await (await node.client.connect("payments/echo", { headers: standard })).sendMessage(message("a"));
  assert.deepEqual(
    agent.headers.map((headers) => headers.authorization),
    [undefined, "Bearer mine", "Bearer fetched", "Bearer standard"],
  );

  const refused = node.client.connect("payments/echo", { headers: { Authorization: "Bearer se\ncret" } });
  await assert.rejects(refused, { message: "the header Authorization should be one line of printable ASCII" });
});

test("connect gives the node's reason for having no card", async (t) => {
  const node = await startNode(t);
  await assert.rejects(node.client.connect("payments/nobody"), {
    name: "NodeError",
    code: 404,
    message: /payments\/nobody/,
  });
  const [agent] = await node.publish(
    card("Remote", {
      supportedInterfaces: [{ url: "https://agent.example", protocolBinding: "GRPC", protocolVersion: "1.0" }],
    }),
  );
  await assert.rejects(node.client.connect(agent), { name: "NodeError", message: /payments\/remote .*JSON-RPC/ });
});

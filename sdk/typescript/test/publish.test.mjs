import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { AgentCard } from "@a2a-js/sdk";
import { A2ANode } from "@a2a-node/client";
import { message, startAgent } from "./agents.mjs";
import { card, eventually, firstLine, start, startNode } from "./harness.mjs";

function setEnv(t, name, value) {
  const before = process.env[name];
  process.env[name] = value;
  t.after(() => (before === undefined ? delete process.env[name] : (process.env[name] = before)));
}

const clients = {
  named: (_, node) => node.client,
  found(t, node) {
    setEnv(t, "A2A_NODE_DATA_DIR", node.dataDir);
    return new A2ANode({ address: node.address });
  },
};

for (const [token, clientOf] of Object.entries(clients)) {
  test(`with a token that is ${token}, closing lets a task finish and then withdraws`, async (t) => {
    const [node, agent] = await Promise.all([startNode(t), startAgent(t)]);
    const publication = await clientOf(t, node).publish([agent.card, card("Other")], { weight: 5, drainMs: 120_000 });
    assert.equal((await node.client.get("payments/echo")).instances[0].weight, 5);
    agent.hold();
    const stream = (await node.client.connect(publication.agents[0])).sendMessageStream(message("a"));
    await stream.next();

    const closed = publication[Symbol.asyncDispose]();
    await eventually(async () =>
      assert.deepEqual([await node.status("payments/echo"), await node.status("payments/other")], ["down", "down"]),
    );
    agent.release();
    const rest = [];
    for await (const { payload } of stream) rest.push(payload.$case);
    assert.deepEqual(rest, ["artifactUpdate", "statusUpdate"]);
    await closed;
    await publication.close();
    assert.equal((await node.client.find({ status: ["up", "down"] })).total, 0);
  });

  test(`with a token that is ${token}, cards can be private, and a slip publishes nothing`, async (t) => {
    const client = clientOf(t, await startNode(t));
    for (const visibleTo of [undefined, null, "", [], ["legal", undefined], "a,b", "Legal"])
      await assert.rejects(client.publish(card("A"), { visibleTo }), /namespace/);
    await assert.rejects(client.publish(card("A"), { visible_to: "legal" }), /no option visible_to/);
    assert.equal((await client.find({ status: ["up", "down"] })).total, 0);
    const publication = await client.publish(card("A"), { visibleTo: ["legal", "finance"] });
    assert.deepEqual(publication.agents[0].visibleTo, ["finance", "legal", "payments"]);
    await publication.close();
  });

  test(`with a token that is ${token}, a refusal has the node's message`, async (t) => {
    const client = clientOf(t, await startNode(t));
    await assert.rejects(client.publish({ name: "Nowhere" }), { name: "NodeError", message: /endpoint/ });
    await assert.rejects(client.publish(card("A"), { weight: -1 }), { name: "NodeError", message: /weight/ });
    for (const ttlMs of [15, NaN, Infinity])
      await assert.rejects(client.publish(card("A"), { ttlMs }), /ttlMs .* give milliseconds/);
    await assert.rejects(client.publish(card("A"), { drainMs: 3_600_001 }), /drainMs .* to 3600000/);
  });
}

test("a task that outlasts the drain fails close, and the agent is withdrawn all the same", async (t) => {
  const [node, agent] = await Promise.all([startNode(t), startAgent(t)]);
  const publication = await node.client.publish(agent.card, { drainMs: 1000 });
  agent.hold();
  const stream = (await node.client.connect("payments/echo")).sendMessageStream(message("a"));
  await stream.next();
  await assert.rejects(publication.close(), /still under way/);
  await assert.rejects(node.client.get("payments/echo"), { code: 404 });
  await stream.return();
});

test("the agent of a process that is killed goes down", async (t) => {
  const node = await startNode(t);
  const program = `import { A2ANode } from "@a2a-node/client";
    const { agents } = await new A2ANode().publish(${JSON.stringify(card("A"))}, { ttlMs: 1000 });
    console.log(agents[0].id);
    process.stdin.resume();`;
  const child = start(t, process.execPath, ["--input-type=module", "--eval", program], {
    A2A_NODE_API: node.address,
    A2A_NODE_TOKEN_FILE: node.tokenFile,
  });
  assert.equal(await firstLine(child), "payments/a");
  await child.end();
  await eventually(async () => assert.equal(await node.status("payments/a"), "down"));
});

test("renewals report an outage once, and go on after it", async (t) => {
  const node = await startNode(t);
  const errors = [];
  const publication = await node.client.publish(card("A"), {
    ttlMs: 1000,
    onError: (error) => errors.push(error.message),
  });
  await node.stop();
  await eventually(() => assert.match(errors[0], /no node answers/));
  await node.start();
  await node.write("DELETE", "/v1/agents/payments/a");
  await eventually(async () => assert.equal(await node.status("payments/a"), "up"));
  await publication.close();
  assert.equal(errors.length, 1);
});

test("publishing ends the drain that a killed process left, but not that of the whole node", async (t) => {
  const node = await startNode(t);
  await node.publish(card("A"));
  await node.write("POST", "/v1/drain?agent=payments/a");
  const publication = await node.client.publish(card("A"));
  assert.equal(await node.status("payments/a"), "up");
  await publication.close();

  await node.write("POST", "/v1/drain");
  const drained = await node.client.publish(card("A"));
  assert.equal(await node.status("payments/a"), "down");
  await drained.close();
});

test("a card in the SDK's own form keeps its security", async (t) => {
  const node = await startNode(t);
  const security = {
    securitySchemes: { jwt: { httpAuthSecurityScheme: { scheme: "bearer" } } },
    securityRequirements: [{ schemes: { jwt: {} } }],
  };
  const publication = await node.client.publish(AgentCard.fromJSON(card("A", security)));
  assert.deepEqual(
    [(await node.client.find({ auth: "bearer" })).total, (await node.client.find({ auth: "none" })).total],
    [1, 0],
  );
  await publication.close();
});

test("a token that is only found does not go to a listener that is not its node", async (t) => {
  const node = await startNode(t);
  let heard = "";
  const { hostname, port } = new URL(`http://${node.address}`);
  const relay = createServer((near) => {
    near.on("data", (data) => (heard += data.toString("latin1"))).on("error", () => {});
    near.pipe(connect(port, hostname).on("error", () => {})).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  t.after(() => relay.close());

  const client = clients.found(t, { ...node, address: `127.0.0.1:${relay.address().port}` });
  await assert.rejects(client.publish(card("A")), /the write and its token were not sent/);
  assert.equal((await client.find()).total, 0);
  assert.match(heard, /GET \/v1\/agents/);
  assert.doesNotMatch(heard, /authorization/i);
});

test("with no token named and no command, the error says what to do", async (t) => {
  const node = await startNode(t);
  setEnv(t, "PATH", node.dir);
  await assert.rejects(clients.found(t, node).publish(card("A")), {
    name: "NodeError",
    message: /A2A_NODE_TOKEN_FILE.*on the PATH/,
  });
});

test("a token file is read as an editor saves it, and its errors do not show it", async (t) => {
  const node = await startNode(t);
  const token = (await readFile(node.tokenFile, "utf8")).trim();
  const tokenFile = join(node.dir, "token");
  const publish = () => new A2ANode({ address: node.address, tokenFile }).publish(card("A"));
  await assert.rejects(publish(), /cannot read the token.*ENOENT/);

  const saved = `\ufeff\r\n${token} \r\n`;
  for (const bytes of [Buffer.from(saved), Buffer.from(saved, "utf16le"), Buffer.from(saved, "utf16le").swap16()]) {
    await writeFile(tokenFile, bytes);
    await (await publish()).close();
  }
  await writeFile(tokenFile, `${token}\nmore`);
  await assert.rejects(
    publish(),
    ({ message }) => /should hold just the token/.test(message) && !message.includes(token),
  );
});

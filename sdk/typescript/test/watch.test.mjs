import assert from "node:assert/strict";
import { test } from "node:test";
import { card, eventually, startNode } from "./harness.mjs";

async function take(events, count) {
  const taken = [];
  while (taken.length < count) {
    const { type, agent, id } = (await events.next()).value;
    taken.push([type, agent?.id ?? id].join(" ").trim());
  }
  return taken;
}

test("a watch gives the matches and then each change, whatever a card holds", async (t) => {
  const node = await startNode(t);
  await node.publish([card("A"), card("Other", { skills: [] })]);
  const events = node.client.watch({ tag: "work" });
  assert.deepEqual(await take(events, 2), ["put payments/a", "synced"]);

  const description = "对账\u2028\n\nevent: delete\ndata: {}\n\n😀".repeat(5000);
  await node.publish(card("B", { description }));
  assert.equal((await events.next()).value.agent.card.description, description);
  await node.write("DELETE", "/v1/agents/payments/a");
  assert.deepEqual(await take(events, 1), ["delete payments/a"]);
  await events.return();
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`a watch outlasts a restart after ${signal}, and deletes what went meanwhile`, async (t) => {
    const node = await startNode(t);
    await node.publish([card("Kept"), card("Gone")]);
    const errors = [];
    const events = node.client.watch({}, { onError: (error) => errors.push(error.name) });
    const held = new Set((await take(events, 3)).slice(0, 2).map((event) => event.slice("put ".length)));

    // The watch is not read meanwhile, so it cannot connect before the withdrawal.
    await node.stop(signal);
    await node.start();
    await node.write("DELETE", "/v1/agents/payments/gone");
    await node.publish(card("New"));
    for await (const event of events) {
      if (event.type === "synced") break;
      if (event.type === "put") held.add(event.agent.id);
      else assert.ok(held.delete(event.id));
    }
    assert.deepEqual([[...held].sort(), errors], [["payments/kept", "payments/new"], ["NodeError"]]);
  });
}

test("a watch waits for a node that is away, until it is aborted", async (t) => {
  const node = await startNode(t);
  const stop = new AbortController();
  let interruptions = 0;
  const events = node.client.watch({}, { signal: stop.signal, onError: () => interruptions++ });
  await events.next();
  const next = events.next();
  await node.stop();
  await eventually(() => assert.equal(interruptions, 1));
  await node.start();
  assert.equal((await next).value.type, "synced");

  const last = events.next();
  await node.stop();
  await eventually(() => assert.equal(interruptions, 2));
  stop.abort(new Error("enough"));
  await assert.rejects(last, { message: "enough" });
});

test("an abort ends a watch at once, whatever has come and is unread", async (t) => {
  const node = await startNode(t);
  await node.publish([card("A"), card("B")]);
  const stop = new AbortController();
  const [listing, synced] = [1, 2].map(() => node.client.watch({}, { signal: stop.signal }));
  await take(listing, 1);
  await take(synced, 3);
  await node.stop();
  stop.abort(new Error("enough"));
  for (const events of [listing, synced]) await assert.rejects(events.next(), { message: "enough" });
});

test("a caller that aborts a watch and leaves its loop gets no error", async (t) => {
  const { client } = await startNode(t);
  const stop = new AbortController();
  const events = client.watch({}, { signal: stop.signal });
  await events.next();
  stop.abort();
  assert.equal((await events.return()).done, true);
});

test("a watch that the node refuses ends with its message", async (t) => {
  const { client } = await startNode(t);
  await assert.rejects(client.watch({ status: "asleep" }).next(), { code: 400, message: /asleep/ });
});

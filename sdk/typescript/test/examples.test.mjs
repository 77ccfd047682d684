// scripts/typescript has installed the packed file in examples/typescript, and compiled them.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { startAgent } from "./agents.mjs";
import { firstLine, run, start, startNode } from "./harness.mjs";

const example = (name) => fileURLToPath(new URL(`../../../examples/typescript/dist/${name}.js`, import.meta.url));
const ask = (node, ...args) =>
  run(process.execPath, [example("ask"), ...args], { env: { A2A_NODE_API: node.address } });

test("the caller finds the scorer for as long as that runs", async (t) => {
  const node = await startNode(t);
  const scorer = start(t, process.execPath, [example("scorer")], {
    A2A_NODE_API: node.address,
    A2A_NODE_DATA_DIR: node.dataDir,
  });
  assert.equal(await firstLine(scorer), `serving at http://${node.address}/call/payments/fraud-scorer/`);
  assert.equal((await ask(node, "payments", "score a refund", "900")).stdout, "high risk\n");
  await assert.rejects(ask(node, "support", "score a refund", "900"), {
    code: 1,
    stderr: /no agent that can be called matches/,
  });

  assert.deepEqual(await scorer.end("SIGTERM"), [0, null]);
  await assert.rejects(ask(node, "payments", "score a refund", "900"), {
    code: 1,
    stderr: /payments\/fraud-scorer, has left/,
  });
});

test("the caller prints a streamed task of A2A 0.3 as plain text", async (t) => {
  const [node, agent] = await Promise.all([startNode(t), startAgent(t, { version: "0.3" })]);
  await node.publish(agent.card);
  assert.equal((await ask(node, "payments", "echo", "a\u001b[2J")).stdout, "a\ufffd[2J\n");
});

test("the manual's snippets call and watch the scorer", async (t) => {
  const node = await startNode(t);
  const env = { A2A_NODE_API: node.address, A2A_NODE_TOKEN_FILE: node.tokenFile };
  await firstLine(start(t, process.execPath, [example("scorer")], env));
  const manual = await readFile(new URL("../README.md", import.meta.url), "utf8");
  const [call, choose, watch] = Array.from(manual.matchAll(/^```ts\n(.*?)^```/gms), (block) => block[1]);
  const evaluate = (program) => ["--input-type=module", "--eval", program];

  assert.match((await run(process.execPath, evaluate(`${call}{${choose}}`), { env })).stdout, /high risk/);
  const watcher = start(t, process.execPath, evaluate(call.slice(0, call.indexOf("const scorer")) + watch), env);
  assert.equal(await firstLine(watcher), "payments/fraud-scorer up");
});

// Real nodes and agents for the tests. The a2a-node command must be on the PATH.
import { execFile, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { A2ANode } from "@a2a-node/client";

for (const name of Object.keys(process.env)) if (name.startsWith("A2A_NODE_")) delete process.env[name];

export const run = promisify(execFile);

/** Calls check until it no longer throws. */
export async function eventually(check) {
  for (const deadline = Date.now() + 60_000; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Starts a program that ends with the test. */
export function start(t, program, args, env = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  child.exited = once(child, "close");
  child.end = (signal = "SIGKILL") => (child.kill(signal), child.exited);
  t.after(() => child.end());
  return child;
}

export async function firstLine(child) {
  let complaint = "";
  child.stderr.on("data", (data) => (complaint += data));
  const ended = child.exited.then(() => Promise.reject(new Error(`the program ended: ${complaint}`)));
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
  return line;
}

/** On a loopback address of its own, nothing else takes the port of a server that has stopped. */
function ownHost() {
  return process.platform === "linux" ? `127.${randomInt(1, 255)}.${randomInt(256)}.${randomInt(1, 255)}` : "127.0.0.1";
}

/** Starts the one node of a new fleet, in the namespace "payments". */
export async function startNode(t) {
  const dir = await mkdtemp(join(tmpdir(), "a2a-node-typescript-"));
  const [fleet, credential, dataDir] = ["fleet", "payments.pem", "data"].map((name) => join(dir, name));
  await run("a2a-node", ["init", "acme", "--fleet", fleet]);
  await run("a2a-node", ["issue", "payments", "--fleet", fleet, "--out", credential]);

  let child;
  const node = {
    dir,
    dataDir,
    tokenFile: join(dataDir, "api-token"),
    address: `${ownHost()}:0`,
    async start() {
      const flags = [
        "--credential",
        credential,
        "--data-dir",
        dataDir,
        "--api",
        node.address,
        "--listen",
        "127.0.0.1:0",
      ];
      child = start(t, "a2a-node", ["run", ...flags, "--log-format", "json"]);
      let log = "";
      child.stderr.on("data", (data) => (log += data));
      node.address = await eventually(
        () => JSON.parse(log.match(/.*"listening".*\n/)?.[0] ?? log).api ?? Promise.reject(new Error(log)),
      );
      node.client = new A2ANode(node);
      await eventually(() => node.client.find());
    },
    stop: (signal) => child.end(signal),
    async write(method, path, body) {
      const token = await readFile(node.tokenFile, "utf8");
      const headers = { Authorization: `Bearer ${token.trim()}` };
      const response = await fetch(`http://${node.address}${path}`, { method, headers, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(await response.text());
      return response.json();
    },
    publish: async (cards, query = "") => (await node.write("POST", `/v1/agents${query}`, cards)).agents,
    status: async (id) => (await node.client.get(id)).agent.status,
  };
  await node.start();
  t.after(() => node.stop().then(() => rm(dir, { recursive: true })));
  return node;
}

/** Serves HTTP until the test ends. */
export async function serve(t, handler) {
  const server = createServer(handler).listen(0, ownHost());
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return { address: `${server.address().address}:${server.address().port}`, close: () => server.close() };
}

/** The card of an agent that is never called. */
export function card(name, members = {}) {
  return {
    name,
    description: name,
    version: "1.0.0",
    supportedInterfaces: [{ url: "https://agent.example/a2a", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    skills: [{ id: "work", name, description: name, tags: ["work"] }],
    ...members,
  };
}

// Writes need the node's api-token. One that the user named goes over HTTP. Otherwise the a2a-node command makes the
// write: it finds the token in a data folder, and sends it only once the listener has proved that it holds it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { agentPath } from "./address.js";
import type { Api, Request } from "./api.js";
import { NodeError } from "./errors.js";
import type { Agent, ParametersOf, Schemas } from "./types.js";

export class Writer {
  constructor(private readonly api: Api) {}

  async publish(cards: string, ttl: number, weight: number | undefined, visibleTo?: string[]): Promise<Agent[]> {
    const query = { ttl: `${ttl}ms`, weight, visibleTo } satisfies ParametersOf<"Publish">;
    const command = ["publish", ...flags({ ttl: query.ttl, weight, "visible-to": visibleTo }), "--", "-"];
    const answer = await this.write<Schemas["PublishResponse"]>(
      { method: "POST", path: "/v1/agents", query, body: cards },
      command,
    );
    return answer.agents;
  }

  async drain(agent: string, wait: number): Promise<void> {
    const query = { agent, wait: wait > 0 ? `${wait}ms` : undefined } satisfies ParametersOf<"Drain">;
    await this.write({ method: "POST", path: "/v1/drain", query, wait }, [
      "drain",
      ...flags({ wait: query.wait }),
      "--",
      agent,
    ]);
  }

  async withdraw(agent: string): Promise<void> {
    await this.write({ method: "DELETE", path: `/v1/agents/${agentPath(agent)}` }, ["withdraw", "--", agent]);
  }

  private async write<Answer>(request: Request, command: string[]): Promise<Answer> {
    if (this.api.tokenFile) return this.api.call(request);
    return JSON.parse(
      await run(command.toSpliced(1, 0, "--json", `--api=${this.api.address}`), request.body),
    ) as Answer;
  }
}

function flags(values: Record<string, string | string[] | number | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    (value === undefined ? [] : [value].flat()).map((item) => `--${name}=${item}`),
  );
}

/** Returns what the command prints. It bounds its own calls of the node. */
async function run(args: string[], input = ""): Promise<string> {
  // In a process group of its own, Ctrl-C does not end the write that takes the agent out of use.
  const child = spawn("a2a-node", args, { detached: true });
  await once(child, "spawn").catch((cause: unknown) => {
    const fix = "name the node's api-token file in A2A_NODE_TOKEN_FILE or tokenFile, or put a2a-node on the PATH";
    throw new NodeError(`no token is named, and the command that finds it cannot run (${String(cause)}): ${fix}`, {
      cause,
    });
  });
  child.stdin.on("error", () => undefined).end(input); // A command that stops reading says why.
  const [output, complaint] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  if (child.exitCode !== 0)
    throw new NodeError(complaint.trim() || `a2a-node ended with ${child.signalCode ?? child.exitCode}`);
  return output;
}

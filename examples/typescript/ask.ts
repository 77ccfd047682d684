// Finds an agent by what it does, sends it a message and prints the reply as it streams.
//   node dist/ask.js payments 'score a refund' 900
import { type Part, SendMessageRequest, TaskState, taskStateToJSON } from "@a2a-js/sdk";
import { A2ANode } from "@a2a-node/client";

async function ask(namespace: string, need: string, text: string): Promise<void> {
  const node = new A2ANode();
  const agent = await node.connect(await node.best({ namespace, q: need, auth: "none" }));

  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  let state: TaskState | undefined;
  for await (const { payload } of agent.sendMessageStream(SendMessageRequest.fromJSON({ message }))) {
    if (payload?.$case === "message") {
      print(payload.value.parts);
    } else if (payload?.$case === "artifactUpdate") {
      print(payload.value.artifact?.parts);
    } else if (payload) {
      if (payload.$case === "task") print(payload.value.artifacts.flatMap((artifact) => artifact.parts));
      print(payload.value.status?.message?.parts);
      state = payload.value.status?.state;
    }
  }
  if (state !== undefined && state !== TaskState.TASK_STATE_COMPLETED)
    throw new Error(`the task is in ${taskStateToJSON(state)}`);
}

function print(parts: Part[] = []): void {
  for (const { content } of parts) if (content?.$case === "text") console.log(forTerminal(content.value));
}

/** An agent's text must not steer the terminal. */
function forTerminal(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\ufffd");
}

try {
  if (process.argv.length !== 5) throw new Error("usage: ask.js NAMESPACE NEED MESSAGE");
  await ask(process.argv[2], process.argv[3], process.argv[4]);
} catch (error) {
  console.error(forTerminal((error as Error).message));
  process.exitCode = 1;
}

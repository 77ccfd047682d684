// Times the TypeScript package for the measure "features". viadrivers.go has the protocol.

import { createInterface } from "node:readline";
import { SendMessageRequest } from "@a2a-js/sdk";
import { A2ANode } from "@a2a-node/client";

const node = new A2ANode();
let remote;

const uses = {
  find: ({ sample }) => node.find({ tag: sample.tag, limit: 5 }),
  search: ({ sample }) => node.find({ q: sample.text, limit: 5 }),
  get: ({ sample }) => node.get(sample.id),
  tags: () => node.tags(),
  publish: ({ sample }) => node.publish(JSON.parse(sample.card)),
  async watch({ sample }) {
    const events = [];
    for await (const event of node.watch({ tag: sample.tag })) {
      if (event.type === "synced") break;
      events.push(event);
    }
    return events;
  },
  async call({ agent, message }) {
    remote ??= await node.connect(agent);
    return remote.sendMessage(SendMessageRequest.fromJSON({ message: { messageId: "m", role: "ROLE_USER", parts: [{ text: message }] } }));
  },
  async bare({ url, body }) {
    const answer = await (await fetch(url, body ? { method: "POST", body } : {})).text();
    return answer.startsWith("{") ? JSON.parse(answer) : answer;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const began = performance.now();
  const result = await uses[request.feature](request);
  const millis = performance.now() - began;
  console.log(JSON.stringify({ answer: JSON.stringify(result), millis }));
  await result.close?.();
}

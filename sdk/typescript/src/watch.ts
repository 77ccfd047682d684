import { setTimeout as sleep } from "node:timers/promises";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { Api } from "./api.js";
import { NodeError } from "./errors.js";
import { firstReconnectDelay, maxReconnectDelay } from "./limits.js";
import type { Abortable, Agent, Filters, Schemas } from "./types.js";

export type WatchEvent =
  /** The agent matches. It is new, has changed, or is sent again after a reconnection. */
  | { type: "put"; agent: Agent }
  /** The agent no longer matches. */
  | { type: "delete"; id: string }
  /** The events so far add up to the node's matches. */
  | { type: "synced" };

export interface WatchOptions extends Abortable {
  /** Is told when the watch is interrupted. Until the next `synced`, what it has given may be out of date. */
  onError?: (error: NodeError) => void;
}

export async function* watch(
  api: Api,
  filters: Filters,
  { signal, onError }: WatchOptions,
): AsyncGenerator<WatchEvent, void> {
  const held = new Set<string>();
  let hasConnected = false;
  let delay = 0;
  for (;;) {
    try {
      const response = await api.open({ path: "/v1/watch", query: filters, signal }, "text/event-stream");
      hasConnected = true;
      for await (const event of follow(response, held)) {
        if (event.type === "synced") delay = 0;
        yield event;
        // If the whole body has come, fetch never settles a read that begins after an abort.
        signal?.throwIfAborted();
      }
      throw new NodeError("the node closed the watch");
    } catch (cause) {
      signal?.throwIfAborted();
      const error = api.explain(cause);
      if (!mayPass(error, hasConnected)) throw error;
      if (delay === 0) onError?.(error);
    }
    delay = Math.min(2 * delay || firstReconnectDelay, maxReconnectDelay);
    await sleep(delay, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }
}

/** A node that is busy or starting is waited for. An address at which none has ever answered is likely a mistake. */
function mayPass({ code }: NodeError, hasConnected: boolean): boolean {
  return code === 429 || code === 503 || (hasConnected && (code === undefined || code >= 500));
}

/** Yields one connection's events, and keeps in held the ids that match. */
async function* follow(response: Response, held: Set<string>): AsyncGenerator<WatchEvent, void> {
  // Those that this connection does not send went while there was none.
  const unconfirmed = new Set(held);
  for await (const { event: name, data } of readEvents(response)) {
    const message = { event: name, data: JSON.parse(data) as unknown } as Schemas["WatchEvent"];
    switch (message.event) {
      case "put":
        held.add(message.data.id);
        unconfirmed.delete(message.data.id);
        yield { type: "put", agent: message.data };
        break;
      case "delete":
        if (held.delete(message.data.id)) yield { type: "delete", id: message.data.id };
        break;
      case "synced":
        for (const id of unconfirmed) if (held.delete(id)) yield { type: "delete", id };
        yield { type: "synced" };
        break;
      case "error":
        throw new NodeError(message.data.error.message, message.data.error);
    }
  }
}

/** It feeds the parser itself, since two transform streams would make a watch a quarter slower to start. */
async function* readEvents({ body }: Response): AsyncGenerator<EventSourceMessage, void> {
  if (body === null) return;
  const parsed: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => parsed.push(event) });
  const decoder = new TextDecoder();
  const reader = (body as ReadableStream<Uint8Array>).getReader();
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      parser.feed(decoder.decode(chunk.value, { stream: true }));
      yield* parsed.splice(0);
    }
  } finally {
    // After an abort this fails, which is nothing to a caller that has left its loop.
    await reader.cancel().catch(() => undefined);
  }
}

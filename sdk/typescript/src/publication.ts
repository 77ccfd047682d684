/// <reference lib="esnext.disposable" preserve="true" />
import { setTimeout as sleep } from "node:timers/promises";
import { defaultDrainWait, defaultTtl, maxDrainWait, maxTtl, minTtl, renewalsPerTtl } from "./limits.js";
import type { Agent } from "./types.js";
import type { Writer } from "./writer.js";

export interface PublishOptions {
  /** The agents go down this long after the process is killed. The default is 15,000. */
  ttlMs?: number;
  /** Their share of calls, from 0 to 10,000. The default is the node's. */
  weight?: number;
  /** Only the nodes of these namespaces, and of the node's own, can read the cards. It may not be empty or undefined. */
  visibleTo?: string | readonly string[];
  /** How long closing waits for the calls and tasks under way. The default is 25,000. */
  drainMs?: number;
  /** Is told when renewals begin to fail. They go on. The default is `process.emitWarning`. */
  onError?: (error: Error) => void;
}

/** Cards that stay published until this is closed. It does not keep the process running. */
export interface Publication extends AsyncDisposable {
  /** The agents as they were first published. */
  readonly agents: readonly Agent[];
  /** Drains the agents, and withdraws them even if that fails. It rejects with the first failure. */
  close(): Promise<void>;
}

export async function publish(writer: Writer, cards: object, options: PublishOptions): Promise<Publication> {
  const ttl = checkDuration("ttlMs", options.ttlMs ?? defaultTtl, minTtl, maxTtl);
  const drainWait = checkDuration("drainMs", options.drainMs ?? defaultDrainWait, 0, maxDrainWait);
  const visibleTo = audienceOf(options);
  const body = JSON.stringify(cards);
  const post = (): Promise<Agent[]> => writer.publish(body, ttl, options.weight, visibleTo);

  let agents = await post();
  // A process that was killed as it closed has left its drain. Withdrawing ends that, but not a drain of the whole node.
  const drained = agents.filter((agent) => agent.status === "down");
  for (const agent of drained) await writer.withdraw(agent.id);
  if (drained.length > 0) agents = await post();

  const stopRenewing = repeat(post, ttl / renewalsPerTtl, options.onError ?? warn);
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => (closed ??= retire(writer, agents, drainWait, stopRenewing));
  return { agents, close, [Symbol.asyncDispose]: close };
}

/** Refuses an unset variable and a misspelt option, either of which would make the cards public. */
function audienceOf(options: PublishOptions): string[] | undefined {
  const known = ["ttlMs", "weight", "visibleTo", "drainMs", "onError"];
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) throw new TypeError(`publish has no option ${unknown}: it takes ${known.join(", ")}`);
  if (!("visibleTo" in options)) return undefined;
  const namespaces = [options.visibleTo ?? []].flat();
  if (namespaces.length === 0 || !namespaces.every(Boolean)) {
    const fix = "name a namespace, which may be the node's own";
    throw new TypeError(`visibleTo is ${JSON.stringify(options.visibleTo)}: ${fix}`);
  }
  return namespaces;
}

function checkDuration(name: string, value: number, least: number, most: number): number {
  if (!(value >= least && value <= most)) {
    throw new RangeError(`${name} is ${value}: give milliseconds, from ${least} to ${most}`);
  }
  return Math.ceil(value);
}

function warn(error: Error): void {
  process.emitWarning(`cannot renew the published cards, and will keep trying: ${error.message}`);
}

/** Returns a function that stops the repeats, and waits for one that is under way. */
function repeat(
  action: () => Promise<unknown>,
  interval: number,
  onError: (error: Error) => void,
): () => Promise<void> {
  const stop = new AbortController();
  const stopped = (async () => {
    let isFailing = false;
    while (await sleep(interval, true, { ref: false, signal: stop.signal }).catch(() => false)) {
      try {
        await action();
        isFailing = false;
      } catch (error) {
        if (!isFailing) onError(error as Error);
        isFailing = true;
      }
    }
  })();
  return () => {
    stop.abort();
    return stopped;
  };
}

/** Renewals go on through the drain, and end before the withdrawal, which a late one would undo. */
async function retire(writer: Writer, agents: Agent[], wait: number, stopRenewing: () => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  const note = (error: unknown): number => failures.push(error);
  const deadline = performance.now() + wait;
  // None may go on getting new calls while another is waited for.
  for (const { id } of agents.slice(1)) await writer.drain(id, 0).catch(note);
  for (const { id } of agents)
    await writer.drain(id, Math.max(0, Math.floor(deadline - performance.now()))).catch(note);
  await stopRenewing();
  for (const { id } of agents) await writer.withdraw(id).catch(note);
  if (failures.length > 0) throw failures[0];
}

// Requests over HTTP. A token is sent from here only if the user named it.
import { readFile } from "node:fs/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { NodeError, readRefusal } from "./errors.js";
import { requestTimeout } from "./limits.js";
import type { Abortable } from "./types.js";

export type Query = Record<string, string | number | boolean | readonly string[] | null | undefined>;

export interface Request extends Abortable {
  method?: "POST" | "DELETE";
  path: string;
  query?: Query;
  body?: string;
  /** How long the node is asked to wait before it answers. */
  wait?: number;
}

export class Api {
  constructor(
    readonly address: string,
    readonly tokenFile: string | undefined,
  ) {}

  /** Makes a request whose answer is JSON. */
  async call<Answer>(request: Request): Promise<Answer> {
    const timeout = AbortSignal.timeout(Math.ceil(requestTimeout + (request.wait ?? 0)));
    const signal = request.signal ? AbortSignal.any([request.signal, timeout]) : timeout;
    try {
      const response = await this.open({ ...request, signal }, "application/json");
      return (await response.json()) as Answer;
    } catch (error) {
      request.signal?.throwIfAborted();
      throw timeout.aborted
        ? new NodeError(`the node at ${this.address} has not answered in time`)
        : this.explain(error);
    }
  }

  /** Returns a successful response of a media type, unread. */
  async open({ method, path, query = {}, body, signal }: Request, mediaType: string): Promise<Response> {
    // The token is read each time, since a node may get a new one while this program runs.
    const headers: Record<string, string> = this.tokenFile
      ? { Authorization: `Bearer ${await readToken(this.tokenFile)}` }
      : {};
    const url = new URL(path, `http://${this.address}`);
    url.search = toSearch(query);
    const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
    if (!response.ok || !response.headers.get("Content-Type")?.startsWith(mediaType)) throw await readRefusal(response);
    return response;
  }

  /** Words a failure to reach the node, which fetch calls only "fetch failed". */
  explain(error: unknown): NodeError {
    if (error instanceof NodeError) return error;
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    const fix = 'start one with "a2a-node run", or name another in A2A_NODE_API';
    return new NodeError(`no node answers at ${this.address} (${String(cause)}): ${fix}`, { cause });
  }
}

/** An empty list, or null, goes as an empty value. The node refuses that, where leaving it out would widen a lookup. */
function toSearch(query: Query): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    const values = [value].flat();
    // A caller's list of the instances that have failed begins empty.
    if (value === undefined || (name === "exclude" && values.length === 0)) continue;
    for (const item of values.length > 0 ? values : [""]) search.append(name, String(item ?? ""));
  }
  return search.toString();
}

async function readToken(path: string): Promise<string> {
  const bytes = await readFile(path).catch((cause: unknown) => {
    throw new NodeError(`cannot read the token: ${String(cause)}`, { cause });
  });
  const token = legacyHookDecode(bytes).trim();
  if (!/^[!-~]+$/.test(token)) {
    throw new NodeError(`the token file ${path} should hold just the token, which is one word of printable ASCII`);
  }
  return token;
}

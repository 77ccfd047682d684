import type { Client, ClientConfig } from "@a2a-js/sdk/client";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import type { Api } from "./api.js";
import type { Abortable, Schemas } from "./types.js";

export interface ConnectOptions extends Abortable {
  /** They go to the agent with each call, such as its Authorization. */
  headers?: Record<string, string> | Headers;
  /** Makes the calls, such as the SDK's `createAuthenticatingFetchWithRetry`. */
  fetch?: typeof fetch;
  /** The SDK's own settings, such as interceptors. */
  clientConfig?: ClientConfig;
}

export async function connect(api: Api, callUrl: string, options: ConnectOptions): Promise<Client> {
  const transport = {
    fetchImpl: withHeaders(options.fetch ?? fetch, options.headers ?? {}),
    legacyCompat: { enabled: true },
  };
  // The SDK's own request for the card would drop the node's reason for refusing it.
  const card = await api.call<Schemas["Card"]>({ path: new URL(callUrl).pathname, signal: options.signal });
  return new ClientFactory({
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- The SDK does not export these classes.
    transports: [new JsonRpcTransportFactory(transport), new RestTransportFactory(transport)],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl: () => Promise.resolve(Response.json(card)) }),
    clientConfig: options.clientConfig,
  }).createFromUrl(callUrl);
}

function withHeaders(send: typeof fetch, given: Record<string, string> | Headers): typeof fetch {
  const extra = given instanceof Headers ? [...given] : Object.entries(given);
  for (const [name, value] of extra) {
    // The error of Headers would quote the credential.
    if (!/^[ -~]*$/.test(value.trim())) throw new TypeError(`the header ${name} should be one line of printable ASCII`);
  }
  return (url, init) => {
    const headers = new Headers(init?.headers);
    for (const [name, value] of extra) if (!headers.has(name)) headers.set(name, value.trim());
    return send(url, { ...init, headers });
  };
}

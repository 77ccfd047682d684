const defaultHost = "127.0.0.1";
const defaultPort = "7421";

/** Returns HOST:PORT, from what the commands take for --api. */
export function parseAddress(text: string): string {
  const parts = /^(?:http:\/\/)?(?<host>\[[\da-f:.]+\]|[\w.-]*)(?::(?<port>\d+))?\/?$/i.exec(text.trim())?.groups;
  const host = ["", "0.0.0.0", "[::]"].includes(parts?.host ?? "") ? defaultHost : parts?.host;
  const port = Number(parts?.port ?? defaultPort);
  // A bare port would pass for a host.
  if (!parts || /^\d+$/.test(host ?? "") || port === 0 || !URL.canParse(`http://${host}:${port}`)) {
    throw new TypeError(
      `${JSON.stringify(text)} is not a node's address: write HOST:PORT, such as ${defaultHost}:${defaultPort}`,
    );
  }
  return `${host}:${port}`;
}

/** Returns NAMESPACE/NAME[@RANGE] as two segments of a URL's path, whatever it holds. */
export function agentPath(id: string): string {
  const segments = id.split("/");
  if (segments.length !== 2 || segments.some((segment) => /^\.*$/.test(segment))) {
    throw new TypeError(
      `${JSON.stringify(id)} does not name an agent: write NAMESPACE/NAME, such as payments/fraud-scorer`,
    );
  }
  return segments.map((segment) => encodeURIComponent(segment).replaceAll("%40", "@")).join("/");
}

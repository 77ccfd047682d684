// Resolves and verifies cards as a caller would. The first argument is a JWKS,
// and the rest are base URLs. For each it prints a line of JSON: what the SDK
// read, or why it refused, and what it logged.
import { format } from "node:util";
import { AgentCard, verifyAgentCardSignature } from "@a2a-js/sdk";
import { AgentCardResolver } from "@a2a-js/sdk/client";

const [jwks, ...urls] = process.argv.slice(1);
const verify = verifyAgentCardSignature(async (kid) => JSON.parse(jwks).keys.find((key) => key.kid === kid));

const logged = [];
for (const level of ["debug", "info", "log", "warn", "error"]) {
  console[level] = (...parts) => logged.push(format(...parts));
}

async function read(url) {
  try {
    const resolved = await AgentCardResolver.default.resolve(url);
    await verify(resolved);
    const card = AgentCard.fromJSON(resolved);
    return {
      name: card.name,
      endpoints: card.supportedInterfaces.map((entry) => entry.url),
      schemes: Object.keys(card.securitySchemes).filter((name) => card.securitySchemes[name].scheme).sort(),
    };
  } catch (error) {
    return { refusal: String(error) };
  }
}

for (const url of urls) {
  process.stdout.write(`${JSON.stringify({ ...(await read(url)), logged: logged.splice(0) })}\n`);
}

// Keeps a search from settling for a weak match when the right agent cannot be called.
import { NoAgentError } from "./errors.js";
import { minRelevance } from "./limits.js";
import type { Agent, Filters, Lookup, Page } from "./types.js";

/** Any team can publish any text or tag, so these filters must name the namespaces that may get the call. */
export type Need = Filters & { namespace: string | readonly string[] };

type Find = (lookup: Lookup) => Promise<Page>;

/** The agent that others must come close to. */
interface Leader {
  id: string;
  score: number;
  whyUnused: string;
}

export async function best(find: Find, need: Need): Promise<Agent> {
  if (!need.namespace)
    throw new TypeError("any team can publish any text or tag: name in `namespace` those that may get the call");
  const leader = need.q === undefined ? undefined : await findLeader(find, need);
  const { agents } = await find(need);
  const agent = agents.find(
    ({ id, score = 0, callUrl }) => callUrl && (!leader || id === leader.id || score >= minRelevance * leader.score),
  );
  if (agent) return agent;
  if (leader) throw new NoAgentError(`the best match, ${leader.id}, ${leader.whyUnused}, and no other comes close`);
  throw new NoAgentError(`no agent that can be called matches ${JSON.stringify(need)}`);
}

/** Asks only by the filters that say what an agent does, and not by those on how to reach it. */
async function findLeader(
  find: Find,
  { q, namespace, tag, skill, inputMode, outputMode }: Need,
): Promise<Leader | undefined> {
  const { agents, departed } = await find({
    q,
    namespace,
    tag,
    skill,
    inputMode,
    outputMode,
    status: ["up", "stale", "down"],
    limit: 1,
  });
  if (departed) return { ...departed, whyUnused: "has left" };
  const [first] = agents;
  return (
    first && {
      id: first.id,
      score: first.score ?? 0,
      whyUnused: first.status === "down" ? "is down" : "cannot be called as asked",
    }
  );
}

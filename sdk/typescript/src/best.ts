// Keeps a search from settling for a weak match when there is no right agent, or it cannot be called.
import { NoAgentError, NoFitError } from "./errors.js";
import { defaultMinConfidence, minRelevance } from "./limits.js";
import type { Agent, Filters, Lookup, Page } from "./types.js";

/** Any team can publish any text or tag, so these filters must name the namespaces that may get the call. */
export type Need = Filters & { namespace: string | readonly string[] };

type Find = (lookup: Lookup) => Promise<Page>;

/** The agent that others must come close to. */
interface Leader {
  id: string;
  score: number;
  confidence?: number | undefined;
  whyUnused: string;
}

export async function best(find: Find, need: Need): Promise<Agent> {
  if (!need.namespace)
    throw new TypeError("any team can publish any text or tag: name in `namespace` those that may get the call");
  const leader = need.q === undefined ? undefined : await findLeader(find, need);
  const { agents } = await find(need);
  const floor = need.minConfidence ?? defaultMinConfidence;
  const agent = agents.find((each) => each.callUrl && fits(each, floor) && (!leader || comesClose(each, leader)));
  if (agent) return agent;
  if (leader && !fits(leader, floor)) {
    const nearest = `the nearest, ${leader.id}, has a confidence of ${String(leader.confidence)}`;
    throw new NoFitError(`no agent fits: ${nearest}, and minConfidence is ${floor}`);
  }
  if (leader) throw new NoAgentError(`the best match, ${leader.id}, ${leader.whyUnused}, and no other comes close`);
  throw new NoAgentError(`no agent that can be called matches ${JSON.stringify(need)}`);
}

/** A node of the first release gives no confidence, and would refuse a floor. So the default is applied here. */
function fits({ confidence }: Agent | Leader, floor: number): boolean {
  return confidence === undefined || confidence >= floor;
}

/** Goes by both measures, since scores by meaning lie close together, and so do confidences near 1. */
function comesClose(agent: Agent, leader: Leader): boolean {
  const share = agent.id === leader.id ? 0 : minRelevance;
  return (agent.score ?? 0) >= share * leader.score && fits(agent, share * (leader.confidence ?? 0));
}

/** Asks only by the filters that say what an agent does, and not by those on how to reach it. */
async function findLeader(
  find: Find,
  { q, namespace, fleet, tag, skill, inputMode, outputMode }: Need,
): Promise<Leader | undefined> {
  const { agents, departed } = await find({
    q,
    namespace,
    fleet,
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
      confidence: first.confidence,
      whyUnused: first.status === "down" ? "is down" : "cannot be called as asked",
    }
  );
}

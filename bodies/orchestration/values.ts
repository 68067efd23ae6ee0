import type { JsonSchema, SpaceMode } from '../../runtime/contract/plain-types.ts';

export const orchestrationStatuses = [
  ...(['proposed', 'approved', 'executing', 'synthesizing'] as const),
  ...(['completed', 'failed', 'cancelled'] as const),
] as const;
export type OrchestrationStatus = (typeof orchestrationStatuses)[number];

export interface Role {
  name: string;
  /** An agent's id, or `role:<name>`. Default: the agent that has a role of this name. */
  agentId?: string;
  /** They stand before each of its prompts. */
  instructions?: string;
}

export interface SubTicket {
  /** Its result is `out_<key>` in the run's state. */
  key: string;
  title: string;
  body?: string;
  role: string;
  /** The keys of the sub-tickets that it waits for, and whose results it is given. */
  dependsOn?: string[];
  /** What its result must satisfy. */
  schema?: JsonSchema;
}

/** A plan for a ticket. All its texts are plain text: none is rendered. */
export interface Proposal {
  goal: string;
  roles: Role[];
  subTickets: SubTicket[];
  /** How the results become the deliverable. `role` defaults to the first. */
  synthesis: { prompt: string; schema?: JsonSchema; role?: string };
  maxCostCents?: number;
  /** What its space checks out, each as `id` or `id@branch`. Default: the ticket's repository. */
  repoIds?: string[];
  /** Only in `chat` may agents edit. Default `review`. */
  mode?: SpaceMode;
}

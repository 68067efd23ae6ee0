import type { JsonSchema, SpaceMode } from '../../runtime/contract/plain-types.ts';

export const orchestrationStatuses = [
  'proposed',
  'approved',
  'executing',
  'synthesizing',
  'completed',
  'failed',
  'cancelled',
] as const;
export type OrchestrationStatus = (typeof orchestrationStatuses)[number];

export interface Role {
  name: string;
  /** An agent's id, or `role:<name>`. Default: the agent that has a role of this name. */
  agentId?: string;
  /** This text is put before each of the role's prompts. */
  instructions?: string;
}

export interface SubTicket {
  /** The sub-ticket's result is `out_<key>` in the run's state. */
  key: string;
  title: string;
  body?: string;
  role: string;
  /** The keys of the sub-tickets that it waits for, and whose results it is given. */
  dependsOn?: string[];
  /** The sub-ticket's result must satisfy this schema. */
  schema?: JsonSchema;
}

/** A plan for a ticket. All its texts are plain text: none is rendered. */
export interface Proposal {
  goal: string;
  roles: Role[];
  subTickets: SubTicket[];
  /** An agent combines the results into the deliverable with this prompt. `role` defaults to the first role. */
  synthesis: { prompt: string; schema?: JsonSchema; role?: string };
  maxCostCents?: number;
  /** The space checks out these repositories, each given as `id` or `id@branch`. The default is the ticket's. */
  repoIds?: string[];
  /** Only in `chat` may agents edit. Default `review`. */
  mode?: SpaceMode;
}

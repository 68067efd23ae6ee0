export const priorities = ['p0', 'p1', 'p2', 'p3'] as const;
export type Priority = (typeof priorities)[number];

export const findingStatuses = ['open', 'dismissed', 'resolved'] as const;
export type FindingStatus = (typeof findingStatuses)[number];

/** What a reviewer found. */
export interface Finding {
  id: string;
  type: string;
  content: string;
  priority: Priority;
  confidence: number;
  file: string | null;
  line: number | null;
  /** An agent's id. */
  author: string;
  /** The other agents that have seconded it. */
  confirmedBy: string[];
  status: FindingStatus;
  runId: string;
  stepId: string;
}

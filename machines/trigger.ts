import type { JsonObject } from './json.ts';
import type { Match } from './lookup.ts';
import type { PipelineTrigger } from './template/model.ts';

/** The fields of a trigger, whatever its type. */
export interface TriggerConfig {
  input?: JsonObject;
  event?: string;
  match?: Match;
  schedule?: string;
  timezone?: string;
  catchUp?: 'latest' | 'skip';
  events?: string[];
  secretEnv?: string;
}

/** An entry of `on` as it is stored. Its type is `manual`, `schedule`, `webhook` or its event's name. */
export function splitTrigger(entry: PipelineTrigger): { type: string; config: TriggerConfig } {
  if (typeof entry === 'string') return { type: entry, config: {} };
  if ('event' in entry) return { type: entry.event, config: entry };
  if ('schedule' in entry) return { type: 'schedule', config: entry };
  if ('manual' in entry) return { type: 'manual', config: { input: entry.input } };
  const { webhook, ...config } = entry;
  return { type: 'webhook', config };
}

export interface StoredTrigger extends TriggerConfig {
  id: string;
  /** Null for a workspace's GitHub webhook. */
  templateId: string | null;
  /** `manual`, `schedule`, `webhook`, `github` or an event's name. */
  type: string;
  enabled: boolean;
  /** Why a schedule cannot be on. */
  problem?: string;
  /** A webhook's. Deliveries go to `/webhooks/<token>`. */
  token?: string;
  /** A schedule's, while it is on. */
  nextRunAt?: string;
}

export const deliveryStatuses = ['pending', 'dispatched', 'ignored', 'failed', 'rejected'] as const;
export type DeliveryStatus = (typeof deliveryStatuses)[number];

/** Something that reached a trigger, and what came of it. */
export interface Delivery {
  id: string;
  triggerId: string;
  templateId: string | null;
  /** The trigger's. */
  type: string;
  /** The event's name, or the one in a webhook's headers. */
  event: string | null;
  /** A webhook's dedupe key. */
  key: string | null;
  status: DeliveryStatus;
  reason: string | null;
  runId: string | null;
  /** The delivery that this one repeats. */
  replayOf: string | null;
  receivedAt: string;
}

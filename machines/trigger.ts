import type { Match } from './lookup.ts';
import type { PipelineTrigger, TriggerFields } from './template/model.ts';

/** These are the fields that a trigger of any type can have. */
export interface TriggerConfig extends Omit<TriggerFields, 'id'> {
  /** This is the `id` of the entry in `on`. A stored trigger's own `id` is a UUID. */
  entryId?: string;
  event?: string;
  match?: Match;
  schedule?: string;
  timezone?: string;
  catchUp?: 'latest' | 'skip';
  events?: string[];
  secretEnv?: string;
}

/**
 * Splits an entry of `on` into its stored parts. The type is `manual`, `schedule`, `webhook` or the name of an event.
 */
export function splitTrigger(entry: PipelineTrigger): { type: string; config: TriggerConfig } {
  if (typeof entry === 'string') return { type: entry, config: {} };
  const { id, ...fields } = entry;
  const named = id === undefined ? fields : { entryId: id, ...fields };
  if ('event' in named) return { type: named.event, config: named };
  if ('schedule' in named) return { type: 'schedule', config: named };
  if ('manual' in named) {
    const { manual, ...config } = named;
    return { type: 'manual', config };
  }
  const { webhook, ...config } = named;
  return { type: 'webhook', config };
}

/** A schedule and a webhook always bring these keys, and no others. */
export const broughtKeys: ReadonlyMap<string, readonly string[]> = new Map([
  ['schedule', ['trigger_id', 'planned_at']],
  ['webhook', ['payload', 'raw_body', 'event', 'trigger_id']],
]);

export interface StoredTrigger extends TriggerConfig {
  id: string;
  /** This is null for a workspace's GitHub webhook. */
  templateId: string | null;
  /** The type is `manual`, `schedule`, `webhook`, `github` or the name of an event. */
  type: string;
  enabled: boolean;
  /** This says why a schedule cannot be enabled. */
  problem?: string;
  /** Only a webhook has a token. Its deliveries go to `/webhooks/<token>`. */
  token?: string;
  /** Only an enabled schedule has a next run. */
  nextRunAt?: string;
}

export const deliveryStatuses = ['pending', 'dispatched', 'ignored', 'failed', 'rejected'] as const;
export type DeliveryStatus = (typeof deliveryStatuses)[number];

/** A delivery records something that reached a trigger, and what came of it. */
export interface Delivery {
  id: string;
  triggerId: string;
  templateId: string | null;
  /** This is the type of the trigger. */
  type: string;
  /** This is the name of the event. For a webhook, it comes from the request's headers. */
  event: string | null;
  /** A webhook's duplicate deliveries are recognized by this key. */
  key: string | null;
  status: DeliveryStatus;
  reason: string | null;
  runId: string | null;
  /** This is the id of the delivery that this one repeats. */
  replayOf: string | null;
  receivedAt: string;
}

/** What a backfill did for one of a schedule's planned instants. */
export interface BackfilledInstant {
  plannedAt: string;
  triggerId: string;
  /** `exists` means that the schedule or an earlier backfill started this instant's run. */
  outcome: 'started' | 'exists' | 'skipped' | 'refused';
  runId: string | null;
  /** Says why the instant was skipped or refused. */
  reason: string | null;
}

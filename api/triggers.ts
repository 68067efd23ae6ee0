import type { Json } from '../machines/json.ts';
import type { Delivery, DeliveryStatus, StoredTrigger } from '../machines/trigger.ts';
import type { Page, PageQuery } from '../runtime/contract/schemas.ts';

export interface DeliveryFilter extends PageQuery {
  templateId?: string;
  triggerId?: string;
  status?: DeliveryStatus;
}

/** The triggers of one workspace, and the log of what reached them. */
export interface TriggerMethods {
  listTriggers(templateId: string): Promise<Page<StoredTrigger>>;
  setTriggerEnabled(id: string, enabled: boolean): Promise<StoredTrigger>;

  /** Lists the deliveries, newest first. */
  listDeliveries(filter?: DeliveryFilter): Promise<Page<Delivery>>;
  /** `data` is an event's data, a schedule's input, or a webhook's `{ contentType, body }`. */
  getDelivery(id: string): Promise<Delivery & { data: Json }>;
  /** Sends a delivery to its trigger again, with the trigger's current settings, and returns the new delivery. */
  replayDelivery(id: string, options?: { actor?: string; idempotencyKey?: string }): Promise<Delivery>;

  /** Creates the webhook that publishes the pull-request events, or changes its secret and keeps its token. */
  putGithubWebhook(options?: { secretEnv?: string }): Promise<StoredTrigger>;
  getGithubWebhook(): Promise<StoredTrigger>;
  deleteGithubWebhook(): Promise<void>;
}

export interface WebhookMethods {
  /** Takes a signed request for the webhook with this token, in whichever workspace. Resolves once it is committed. */
  receiveWebhook(token: string, request: Request): Promise<Delivery>;
}

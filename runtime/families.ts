import type { Body } from './contract/body.ts';
import type {
  EventDeclaration,
  Family,
  FamilyHost,
  InputResolver,
  Need,
  OpenFamily,
  RunNotice,
  WebhookReader,
} from './contract/family.ts';
import { budgetCrossed } from './events/budget-crossed.ts';
import { runEnded } from './events/run-ended.ts';

/** What the body families have registered and, once an engine has opened them, their services. */
export class Families {
  readonly bodies: Record<string, Body> = {};
  readonly events = new Map<string, EventDeclaration>([
    ['RunEnded', runEnded],
    ['BudgetThresholdCrossed', budgetCrossed],
  ]);
  readonly webhooks = new Map<string, WebhookReader>();
  readonly inputTypes = new Map<string, InputResolver>();
  readonly needs = new Map<string, Need>();
  readonly #all: readonly Family[];
  /** A family comes after those whose services it asked for while it opened. */
  readonly #opened = new Map<Family, OpenFamily<unknown>>();
  #host: FamilyHost | undefined;

  constructor(all: readonly Family[]) {
    this.#all = all;
    for (const family of all) {
      const services = (): unknown => this.servicesOf(family);
      Object.assign(this.bodies, family.bodies?.(services));
      for (const [type, resolver] of Object.entries(family.inputTypes?.(services) ?? {}))
        this.inputTypes.set(type, resolver);
      for (const [key, need] of Object.entries(family.needs?.(services) ?? {})) this.needs.set(key, need);
      for (const [name, event] of Object.entries(family.events ?? {})) this.events.set(name, event);
      for (const [name, reader] of Object.entries(family.webhooks ?? {})) this.webhooks.set(name, reader);
    }
  }

  get eventNames(): string[] {
    return [...this.events.keys()];
  }

  async open(host: FamilyHost): Promise<void> {
    this.#host = host;
    for (const family of this.#all) if (family.open) this.servicesOf(family);
    for (const opened of this.#opened.values()) await opened.start?.();
  }

  servicesOf<Services>(family: Family<Services>): Services {
    const opened = this.#opened.get(family) ?? (this.#host && family.open?.(this.#host));
    if (!opened) throw new Error('A family has services only if it has `open`, and only in an engine');
    this.#opened.set(family, opened);
    return opened.services as Services;
  }

  /** Gives the work of those families that have any to do. */
  runEndedOrRetried(run: RunNotice): Promise<void>[] {
    return [...this.#opened.values()].flatMap((opened) => opened.runEndedOrRetried?.(run) ?? []);
  }

  /** One that fails must not keep the others, or the database, from closing. */
  async close(): Promise<void> {
    for (const opened of [...this.#opened.values()].reverse()) {
      try {
        await opened.close?.();
      } catch (error) {
        this.#host?.logger.warn({ err: error }, 'a body family failed to close');
      }
    }
  }
}

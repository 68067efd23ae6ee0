import { randomUUID } from 'node:crypto';
import type { ActorLogic, AnyActorRef, AnyEventObject, Snapshot } from 'xstate';
import { RunchartError } from '../machines/errors.ts';
import { hasEnded, type PipelineRun } from '../machines/run.ts';
import { stopEventType } from '../machines/xstate-adapter.ts';
import type { StartOptions, Workspace } from './engine.ts';

/** The actor's input is either the options for starting a run, or the id of a run to attach to. */
export type RunActorInput = (StartOptions & { runId?: undefined }) | { runId: string };

export interface RunActorContext {
  /** The run as last committed. Null until the engine has answered. */
  run: PipelineRun | null;
  /** This identifies the run. A start always has an idempotency key, so repeating it finds the same run. */
  origin: RunActorInput;
  /** Events that the engine has yet to acknowledge, oldest first. */
  outbox: { type: string; data?: unknown }[];
}

export type RunActorSnapshot = Snapshot<PipelineRun> & { context: RunActorContext };
export type RunActorLogic = ActorLogic<RunActorSnapshot, AnyEventObject, RunActorInput | undefined>;

/** The actor sends these events to itself. */
type Notice =
  | { type: 'runchart.changed'; run: PipelineRun }
  | { type: 'runchart.delivered' }
  | { type: 'runchart.refused'; error: unknown };

type RunSource = Pick<Workspace, 'start' | 'send' | 'watch'>;

/**
 * Actor logic for a durable run. Events go to the run, the snapshot mirrors it, and the output is the run once it has
 * ended. Stopping the actor only detaches, and an actor that is restored from its persisted snapshot attaches again.
 *
 * @example
 * const order = setup({ actors: { ship: fromRun(engine, 'ship') } }).createMachine({
 *   invoke: { src: 'ship', input: { input: { sku: 'A1' } }, onDone: { actions: ({ event }) => log(event.output) } },
 * });
 */
export function fromRun(engine: RunSource, templateId: string): RunActorLogic {
  const attachments = new WeakMap<AnyActorRef, Attachment>();
  return {
    config: { id: templateId },
    getInitialSnapshot(_scope, input = {}) {
      const origin =
        input.runId === undefined ? { ...input, idempotencyKey: input.idempotencyKey ?? randomUUID() } : input;
      return { status: 'active', output: undefined, error: undefined, context: { run: null, origin, outbox: [] } };
    },
    start({ context }, { self }) {
      const attachment = new Attachment(engine, templateId, context.origin, self);
      attachments.set(self, attachment);
      for (const event of context.outbox) attachment.deliver(event);
    },
    transition(snapshot, event, { self, defer }) {
      const { context } = snapshot;
      const notice = event as Notice | { type: typeof stopEventType };
      if (snapshot.status !== 'active') return snapshot;
      const end = (ending: Snapshot<PipelineRun>, last = context): RunActorSnapshot => {
        attachments.get(self)?.detach();
        return { ...ending, context: last };
      };
      switch (notice.type) {
        case 'runchart.changed': {
          const { run } = notice;
          const next = { ...context, run, origin: { runId: run.id } };
          if (!hasEnded(run.status)) return { ...snapshot, context: next };
          return end({ status: 'done', output: run, error: undefined }, next);
        }
        case 'runchart.delivered':
          return { ...snapshot, context: { ...context, outbox: context.outbox.slice(1) } };
        case 'runchart.refused':
          return end({ status: 'error', output: undefined, error: notice.error });
        case stopEventType:
          return end({ status: 'stopped', output: undefined, error: undefined });
        default: {
          const outgoing = asRunEvent(event);
          defer(() => attachments.get(self)?.deliver(outgoing));
          return { ...snapshot, context: { ...context, outbox: [...context.outbox, outgoing] } };
        }
      }
    },
    getPersistedSnapshot: (snapshot) => snapshot,
    restoreSnapshot: (persisted) => persisted as RunActorSnapshot,
  };
}

/** An XState event has its payload beside `type`, and a run's event has it under `data`. Both forms are accepted. */
function asRunEvent({ type, ...fields }: AnyEventObject): RunActorContext['outbox'][number] {
  return 'data' in fields || Object.keys(fields).length === 0 ? { type, data: fields.data } : { type, data: fields };
}

/** One started actor's link to its run. */
class Attachment {
  readonly #engine: RunSource;
  readonly #actor: AnyActorRef;
  readonly #detached = new AbortController();
  readonly #runId: Promise<string>;
  #deliveries: Promise<unknown> = Promise.resolve();

  constructor(engine: RunSource, templateId: string, origin: RunActorInput, actor: AnyActorRef) {
    this.#engine = engine;
    this.#actor = actor;
    const { runId, ...options } = origin;
    this.#runId = runId === undefined ? engine.start(templateId, options).then(({ id }) => id) : Promise.resolve(runId);
    this.#mirror().catch(this.#refused);
  }

  /**
   * Sends events in order, even after detaching, because a parent often sends its last event as it leaves the state.
   */
  deliver(event: RunActorContext['outbox'][number]): void {
    this.#deliveries = this.#deliveries
      .then(async () => this.#engine.send(await this.#runId, event).catch(unlessEnded))
      .then(() => this.#tell({ type: 'runchart.delivered' }), this.#refused);
  }

  detach(): void {
    this.#detached.abort();
  }

  async #mirror(): Promise<void> {
    const changes = this.#engine.watch(await this.#runId, { signal: this.#detached.signal });
    for await (const run of changes) this.#tell({ type: 'runchart.changed', run });
  }

  readonly #refused = (error: unknown): void => this.#tell({ type: 'runchart.refused', error });

  #tell(notice: Notice): void {
    if (!this.#detached.signal.aborted) this.#actor.send(notice);
  }
}

/** An event that comes too late is dropped, as it is by any actor that is done. */
function unlessEnded(error: unknown): void {
  if (!(error instanceof RunchartError && error.code === 'conflict')) throw error;
}

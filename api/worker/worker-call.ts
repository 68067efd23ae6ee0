import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf } from '../../machines/errors.ts';
import { deepFreeze, type Json, type JsonObject } from '../../machines/json.ts';
import { executeCall } from '../../runtime/call/execute.ts';
import { CallOutput } from '../../runtime/call/output.ts';
import type { CallHost, CallResponse } from '../../runtime/call/request.ts';
import { checkoutName, checkoutsFolder, pinCheckout } from '../../runtime/contract/checkout-files.ts';
import { failure } from '../../runtime/core/attempt-result.ts';
import type { CallEnd } from '../../runtime/core/messages.ts';
import { runFolder } from '../../runtime/folders.ts';
import { type ClaimedCall, type Ticket, version } from '../../runtime/remote/protocol.ts';
import type { CallIds } from '../../runtime/remote/temporal-settings.ts';
import { artifactsThrough } from './artifacts.ts';
import type { LendTurn } from './capacity.ts';
import { Reporter } from './reporter.ts';
import { isOutage, isRefusedContent, isRejection, type Server } from './server.ts';

/** A cancel usually arrives through Temporal. Asking the server this often also finds one that Temporal has missed. */
const checkEveryMs = 5000;
/** How long a stopped body is waited for. A script's processes are killed within two seconds. */
const stopTimeoutMs = 3000;

export interface WorkerParts extends Pick<CallHost, 'bodies' | 'home' | 'startedIn' | 'secret' | 'secretsDir'> {
  id: string;
  server: Server;
  logger: Logger;
  /** Called when the server no longer accepts this worker's token or version. */
  onRejected(error: unknown): void;
}

/** One call on a worker: it is claimed, executed and reported. It depends on Temporal for none of that. */
export class WorkerCall {
  readonly ticket: Ticket;
  /** This is known once the call is claimed. */
  stepId: string | undefined;
  readonly #worker: WorkerParts;
  #lendTurn: LendTurn | undefined;
  /** Aborting the first stops the body, and aborting the second every request about the call. */
  readonly #body = new AbortController();
  readonly #requests = new AbortController();

  constructor(worker: WorkerParts, { runId, frame, step, call }: CallIds) {
    this.#worker = worker;
    this.ticket = { runId, frame, step, call, secret: randomBytes(24).toString('base64url') };
  }

  /** Resolves when the body has returned and the server has its result, or has refused it. It never rejects. */
  async execute(lendTurn: LendTurn): Promise<void> {
    this.#lendTurn = lendTurn;
    const { server, id: worker, logger } = this.#worker;
    const { ticket } = this;
    const checks = setInterval(() => this.stepId !== undefined && this.check(), checkEveryMs);
    try {
      const claimed = await server
        .postUntilAnswered<ClaimedCall>('claim', { ticket, worker, version }, this.#requests.signal)
        .catch((error) => {
          if (isRejection(error)) this.#worker.onRejected(error);
          throw error;
        });
      this.stepId = claimed.request.step.id;
      logger.info({ runId: ticket.runId, step: this.stepId }, 'Step taken');
      const outcome = await this.#executeClaimed(claimed);
      logger.info({ runId: ticket.runId, step: this.stepId, outcome }, 'Step ended');
    } catch (error) {
      const fields = {
        runId: ticket.runId,
        step: this.stepId,
        reason: messageOf(this.#requests.signal.reason ?? error),
      };
      logger[this.stepId === undefined ? 'debug' : 'info'](fields, 'Step dropped');
    } finally {
      clearInterval(checks);
      this.drop(new Error('The call has ended'));
    }
  }

  /** Asks the server whether the call is still this worker's, and drops it if not. */
  async check(): Promise<void> {
    if (this.stepId === undefined) return;
    await this.#worker.server.post('check', { ticket: this.ticket }, this.#requests.signal).catch((error) => {
      if (!isOutage(error)) this.drop(error);
    });
  }

  get isDropped(): boolean {
    return this.#requests.signal.aborted;
  }

  ask(method: string, args: Json): Promise<Json> {
    return this.#worker.server.postUntilAnswered('ask', { ticket: this.ticket, method, args }, this.#requests.signal);
  }

  /** Stops the body, and tells the server, which then has the step called again if it is idempotent. */
  interrupt(): void {
    this.#body.abort();
  }

  /** Stops the body, and tells the server nothing more. */
  drop(reason: unknown): void {
    if (!this.isDropped && (reason as { code?: string }).code === 'unauthorized') this.#worker.onRejected(reason);
    this.#requests.abort(reason);
    this.#body.abort();
  }

  async #executeClaimed(claimed: ClaimedCall): Promise<CallEnd['type']> {
    const { server, home } = this.#worker;
    const { request } = claimed;
    const reporter = new Reporter(server, this.ticket, this.#requests.signal, (error) => this.drop(error));
    const folder = join(runFolder(home, request.runId), request.folder ?? '');
    if (claimed.expectsFolder && !existsSync(folder)) {
      await reporter.finish({ type: 'lostFiles' });
      return 'lostFiles';
    }
    const response = await prepareFolders(home, folder, claimed).then(
      () => this.#executeBody(claimed, reporter),
      (error): CallResponse => ({ result: failure(request.step.id, messageOf(error)), spawns: [] }),
    );
    const end: CallEnd = response?.result ?? { type: 'interrupted' };
    await reporter.finish(end, response?.spawns).catch((error) => {
      if (!isRefusedContent(error)) throw error;
      return reporter.finish(failure(request.step.id, `The server refused its result. ${messageOf(error)}`));
    });
    return end.type;
  }

  /** Gives undefined if the body was stopped. */
  async #executeBody(claimed: ClaimedCall, reporter: Reporter): Promise<CallResponse | undefined> {
    const { request, secrets, limits, suspendedStepTimeoutMs } = claimed;
    const { server, bodies, home, startedIn, secret, secretsDir, id } = this.#worker;
    const { signal } = this.#body;
    const { bodyKey = '' } = request.source;
    if (signal.aborted) return undefined;
    if (!request.record.inspecting && !bodies.has(bodyKey)) {
      const message = `The worker ${id} has no body "${bodyKey}". Add its module under "bodies" in the worker's runchart.yaml`;
      return { result: failure(request.step.id, message), spawns: [] };
    }
    const offset = claimed.now - Date.now();
    const now = (): number => Date.now() + offset;
    const from = { step: request.step.id, call: this.ticket.call, attempt: request.record.attempts ?? 1 };
    const output = new CallOutput({ ...from, secrets, secret, limits, now, report: (report) => reporter.add(report) });
    deepFreeze(request.template as unknown as JsonObject);
    const executed = executeCall(request, {
      ...{ bodies, home, startedIn, secret, secretsDir, limits, suspendedStepTimeoutMs, output, now },
      artifacts: artifactsThrough(server, this.ticket, signal),
      signal: () => signal,
      lendSlot: this.#lendTurn,
      publish: (event) => {
        const published = server.postUntilAnswered<void>(
          'publish',
          { ticket: this.ticket, event, id: randomUUID() },
          signal,
        );
        // A body that does not await the promise must not end the process with an unhandled rejection.
        published.catch(() => {});
        return published;
      },
    });
    const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
    const abandoned = aborted.then(() => sleep(stopTimeoutMs, undefined, { ref: false }));
    const response = await Promise.race([executed, abandoned]);
    output.close();
    return signal.aborted ? undefined : response;
  }
}

async function prepareFolders(home: string, folder: string, { request, commit }: ClaimedCall): Promise<void> {
  await mkdir(folder, { recursive: true });
  if (request.checkout?.type !== 'own') return;
  pinCheckout(join(checkoutsFolder(home, request.runId), checkoutName(request.checkout.key)), commit);
}

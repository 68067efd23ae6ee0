import type { LogStream } from '../../db/schema/history.ts';
import { recordOf } from '../../machines/chart/context.ts';
import { byteSize, type Json, own, toJson } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import type { Report } from '../actor/messages.ts';
import { Masker } from '../contract/masker.ts';
import type { Call } from './call.ts';

const progressEveryMs = 250;
const maxProgressBytes = 16 * 1024;
const maxWarningLength = 1000;

/** What a body gives out while it executes: its log, its progress and its cost. Once closed it takes no more. */
export class CallOutput {
  readonly #call: Call;
  readonly #report: (report: Report) => void;
  #masker: Masker | undefined;
  #loggedBytes = 0;
  #progress: { timer: NodeJS.Timeout; unsent?: Json } | undefined;
  #closed = false;

  constructor(call: Call, report: (report: Report) => void) {
    this.#call = call;
    this.#report = report;
  }

  hide(secret: string): void {
    this.#secrets().add(secret);
  }

  mask(text: string): string {
    return this.#secrets().mask(text);
  }

  log(text: string, stream?: 'stdout' | 'stderr'): void {
    if (this.#closed || this.#loggedBytes > this.#call.node.settings.limits.logBytes) return;
    if (stream === 'stdout' || stream === 'stderr') this.#write(stream, this.#secrets().push(stream, String(text)));
    else this.#write('log', this.mask(`${typeof text === 'object' ? JSON.stringify(text) : text}\n`));
  }

  /** Each value is journaled, so of those that come in quick succession only the first and the latest are. */
  progress(value: unknown): void {
    if (this.#closed) return;
    const given = JSON.stringify(toJson(value ?? null, 'progress', this.#call.node.settings.limits));
    const progress: Json = JSON.parse(given, (_, item) => (typeof item === 'string' ? this.mask(item) : item));
    if (byteSize(progress) > maxProgressBytes)
      throw new Error(`A step's progress is over the limit of ${maxProgressBytes} bytes`);
    if (this.#progress) {
      this.#progress.unsent = progress;
      return;
    }
    this.#report({ type: 'progress', ...this.#from(), progress });
    this.#progress = { timer: setTimeout(() => this.#flushProgress(), progressEveryMs) };
  }

  addCost({ cents = 0, tokens = 0 }: { cents?: number; tokens?: number }): void {
    if (
      ![cents, tokens].every((amount) => Number.isFinite(amount) && amount >= 0 && amount <= Number.MAX_SAFE_INTEGER)
    ) {
      throw new Error(`addCost takes numbers that are not negative, and got cents: ${cents}, tokens: ${tokens}`);
    }
    if (!this.#closed && cents + tokens > 0) this.#report({ type: 'cost', ...this.#from(), cents, tokens });
  }

  warn(text: string): void {
    if (this.#closed) return;
    this.#report({ type: 'warning', ...this.#from(), text: this.mask(String(text)).slice(0, maxWarningLength) });
  }

  close(): void {
    if (this.#closed) return;
    if (this.#masker)
      for (const stream of ['stdout', 'stderr'] as const) this.#write(stream, this.#masker.flush(stream));
    this.#flushProgress();
    clearTimeout(this.#progress?.timer);
    this.#closed = true;
  }

  #flushProgress(): void {
    const { timer, unsent } = this.#progress ?? {};
    clearTimeout(timer);
    this.#progress = undefined;
    if (unsent !== undefined) this.progress(unsent);
  }

  #write(stream: LogStream, text: string): void {
    const { node, run, step } = this.#call;
    const { limits, clock } = node.settings;
    const room = limits.logBytes - this.#loggedBytes;
    if (text === '' || room < 0) return;
    this.#loggedBytes += Buffer.byteLength(text);
    const piece = {
      type: 'log',
      ...this.#from(),
      attempt: recordOf(run.snapshot.context, step).attempts ?? 1,
      at: clock.now(),
    } as const;
    if (this.#loggedBytes <= limits.logBytes) {
      this.#report({ ...piece, stream, text });
      return;
    }
    if (room > 0) this.#report({ ...piece, stream, text: text.slice(0, room) });
    this.#report({
      ...piece,
      stream: 'log',
      text: `\n${overLimit('This log', 'logBytes', limits)}. The rest is left out.\n`,
    });
  }

  #secrets(): Masker {
    if (this.#masker) return this.#masker;
    this.#masker = new Masker();
    for (const name of this.#call.run.identity.template.definition.secrets) this.#masker.add(own(process.env, name));
    return this.#masker;
  }

  #from(): { step: string; call: number } {
    return { step: this.#call.step.id, call: this.#call.number };
  }
}

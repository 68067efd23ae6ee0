import type { LogStream } from '../../machines/commit.ts';
import { byteSize, type Json, toJson } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import { overLimit } from '../../machines/limits.ts';
import { Masker } from '../contract/masker.ts';
import type { SecretSource } from '../contract/secrets.ts';
import type { Report } from '../core/messages.ts';

const progressEveryMs = 250;
const maxProgressBytes = 16 * 1024;
const maxWarningLength = 1000;

/** The call that an output belongs to, and where its reports go. */
export interface OutputTarget {
  frame?: string;
  step: string;
  call: number;
  attempt: number;
  /** The names of the secrets whose values are masked. */
  secrets: readonly string[];
  secret: SecretSource;
  limits: Limits;
  now(): number;
  report(report: Report): void;
}

/** Masks, bounds and reports what a body gives out while it executes. Once it is closed, it ignores the body. */
export class CallOutput {
  readonly #target: OutputTarget;
  #masker: Masker | undefined;
  #loggedBytes = 0;
  #progress: { timer: NodeJS.Timeout; unsent?: Json } | undefined;
  #closed = false;

  constructor(target: OutputTarget) {
    this.#target = target;
  }

  hide(secret: string): void {
    this.#secrets().add(secret);
  }

  mask(text: string): string {
    return this.#secrets().mask(text);
  }

  log(text: string, stream?: 'stdout' | 'stderr'): void {
    if (this.#closed || this.#loggedBytes > this.#target.limits.logBytes) return;
    if (stream === 'stdout' || stream === 'stderr') this.#write(stream, this.#secrets().push(stream, String(text)));
    else this.#write('log', this.mask(`${typeof text === 'object' ? JSON.stringify(text) : text}\n`));
  }

  /** Every reported value is stored in the journal, so only the first and the last of a quick series are reported. */
  progress(value: unknown): void {
    if (this.#closed) return;
    const given = JSON.stringify(toJson(value ?? null, 'progress', this.#target.limits));
    const progress: Json = JSON.parse(given, (_, item) => (typeof item === 'string' ? this.mask(item) : item));
    if (byteSize(progress) > maxProgressBytes)
      throw new Error(`A step's progress is over the limit of ${maxProgressBytes} bytes`);
    if (this.#progress) {
      this.#progress.unsent = progress;
      return;
    }
    this.#target.report({ type: 'progress', ...this.#from(), progress });
    this.#progress = { timer: setTimeout(() => this.#flushProgress(), progressEveryMs) };
  }

  addCost({ cents = 0, tokens = 0 }: { cents?: number; tokens?: number }): void {
    if (
      ![cents, tokens].every((amount) => Number.isFinite(amount) && amount >= 0 && amount <= Number.MAX_SAFE_INTEGER)
    ) {
      throw new Error(`addCost takes numbers that are not negative, and got cents: ${cents}, tokens: ${tokens}`);
    }
    if (!this.#closed && cents + tokens > 0) this.#target.report({ type: 'cost', ...this.#from(), cents, tokens });
  }

  warn(text: string): void {
    if (this.#closed) return;
    this.#target.report({ type: 'warning', ...this.#from(), text: this.mask(String(text)).slice(0, maxWarningLength) });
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
    const { limits, attempt } = this.#target;
    const room = limits.logBytes - this.#loggedBytes;
    if (text === '' || room < 0) return;
    this.#loggedBytes += Buffer.byteLength(text);
    const piece = {
      type: 'log',
      ...this.#from(),
      attempt,
      at: this.#target.now(),
    } as const;
    if (this.#loggedBytes <= limits.logBytes) {
      this.#target.report({ ...piece, stream, text });
      return;
    }
    if (room > 0) this.#target.report({ ...piece, stream, text: text.slice(0, room) });
    this.#target.report({
      ...piece,
      stream: 'log',
      text: `\n${overLimit('This log', 'logBytes', limits)}. The rest is left out.\n`,
    });
  }

  #secrets(): Masker {
    if (this.#masker) return this.#masker;
    this.#masker = new Masker();
    for (const name of this.#target.secrets) {
      try {
        this.#masker.add(this.#target.secret(name));
      } catch {
        // A secret that cannot be read fails the step that asks for it, and must not keep others from logging.
      }
    }
    return this.#masker;
  }

  #from(): Pick<Report, 'frame' | 'step' | 'call'> {
    const { frame, step, call } = this.#target;
    return { frame, step, call };
  }
}

import { overLimit } from '../../machines/limits.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { Masker } from '../../runtime/contract/masker.ts';
import { OutputTail } from '../shell/process/output-tail.ts';

type Stream = 'stdout' | 'stderr';

/** Writes one agent's part of its step's log. Where agents share the step, each line starts with the agent's name. */
export class AgentLog {
  readonly #ctx: BodyContext;
  readonly #label: string;
  readonly #shared: boolean;
  readonly #onFlood: (reason: Error) => void;
  /** The step's own masker would miss a secret that is interrupted by a label or by another agent's output. */
  readonly #masker = new Masker();
  /** Each stream's unfinished line is held here. */
  readonly #begun = { stdout: '', stderr: '' };
  readonly #secrets: string[] = [];
  #stderr = new OutputTail([]);
  #bytes = 0;

  constructor(ctx: BodyContext, agentId: string, shared: boolean, onFlood: (reason: Error) => void) {
    this.#ctx = ctx;
    this.#label = `[${agentId}] `;
    this.#shared = shared;
    this.#onFlood = onFlood;
  }

  /** Masks these secrets in the log. Call it before the program starts. */
  hide(secrets: readonly string[]): void {
    this.#secrets.push(...secrets);
    this.#stderr = new OutputTail(this.#secrets);
    for (const secret of secrets) {
      this.#masker.add(secret);
      this.#ctx.mask(secret);
    }
  }

  mask(text: string): string {
    return this.#masker.mask(text);
  }

  /** Logs the agent's output as it arrives. */
  print(text: string, stream: Stream): void {
    if (stream === 'stderr') this.#stderr.add(text);
    if (this.#fits(text)) this.#write(this.#masker.push(stream, text), stream);
  }

  /** Logs a line about what the agent is doing. */
  note(text: string): void {
    this.#endLine('stdout');
    if (this.#fits(text)) this.#ctx.log(this.#label + text);
  }

  stderrTail(): string {
    return this.#stderr.text();
  }

  /** Writes out what is held back, once the program has ended. */
  flush(): void {
    for (const stream of ['stdout', 'stderr'] as const) {
      this.#write(this.#masker.flush(stream), stream);
      this.#endLine(stream);
    }
  }

  /** A program that prints without end is never idle, so the log's size limit has to stop it. */
  #fits(text: string): boolean {
    const { limits } = this.#ctx;
    this.#bytes += Buffer.byteLength(text);
    if (this.#bytes <= limits.logBytes) return true;
    this.#onFlood(new Error(`was stopped. ${overLimit('What it printed', 'logBytes', limits)}`));
    return false;
  }

  #write(text: string, stream: Stream): void {
    const cut = text.lastIndexOf('\n') + 1;
    const whole = cut > 0 ? this.#begun[stream] + text.slice(0, cut) : '';
    this.#begun[stream] = (cut > 0 ? '' : this.#begun[stream]) + text.slice(cut);
    const shown = this.#shared ? whole.replace(/[^\n]*\n/g, (line) => this.#label + line) : text;
    if (shown) this.#ctx.log(shown, stream);
  }

  #endLine(stream: Stream): void {
    if (this.#begun[stream]) this.#write('\n', stream);
  }
}

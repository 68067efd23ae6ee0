import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { ToolCalls } from './acp-tool-calls.ts';
import { centsOf, usageOf } from './acp-usage.ts';
import type { Job } from './job.ts';

export interface TurnEnd {
  /** This is the turn's last message. */
  message: string;
  /** The turn failed for this reason, whatever its stop reason says. */
  failure?: string;
  /** The agent said and did nothing after a tool call was denied. */
  endedAtDenial: boolean;
}

/** Handles an ACP agent's updates and requests for permission while it works. */
export class AcpSession {
  /** An agent that loads a session sends its history as updates, before the first turn. */
  hasReplayed = false;
  /** An agent states the cost of its whole session, of which earlier tasks have paid this much. */
  centsBefore = 0;
  readonly #job: Job;
  readonly #calls: ToolCalls;
  #hasBegun = false;
  #message = '';
  #messageId: string | null | undefined;
  #messageEnded = false;
  #speaking: 'message' | 'thought' | undefined;
  #notice = '';
  #hasFailed = false;
  #atDenial = false;

  constructor(job: Job) {
    this.#job = job;
    this.#calls = new ToolCalls(job);
  }

  beginTurn(): void {
    this.#hasBegun = true;
    this.#message = '';
    this.#atDenial = false;
  }

  take(update: acp.SessionUpdate): void {
    const { log, meter, known } = this.#job;
    if (!this.#hasBegun) {
      if (update.sessionUpdate === 'user_message_chunk') this.hasReplayed = true;
      return;
    }
    if (known?.isFailure?.(update)) this.#hasFailed = true;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        // Qwen Code reports the usage of each model request here.
        this.#countTokens('requests', update._meta?.usage);
        if (update.content.type !== 'text' || !update.content.text) break;
        if (known?.isNotice?.(update)) this.#takeNotice(update.content.text);
        else this.#say(update.content.text, update.messageId);
        break;
      case 'agent_thought_chunk':
        if (update.content.type !== 'text') break;
        if (this.#speaking !== 'thought') log.note('thinks:');
        this.#speaking = 'thought';
        log.print(update.content.text, 'stdout');
        break;
      case 'tool_call':
      case 'tool_call_update':
        this.#endMessageIfNew(update);
        this.#calls.take(update);
        break;
      case 'plan':
        log.note(`plans: ${update.entries.map(({ content, status }) => `${content} (${status})`).join('; ')}`);
        break;
      case 'usage_update': {
        const cents = centsOf(update.cost);
        // An agent that does not know its model's price says 0, which must not replace the agent's `price`.
        if (cents) meter.stateTotal(cents > this.centsBefore ? cents - this.centsBefore : cents);
        break;
      }
    }
  }

  decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    this.#endMessageIfNew(toolCall);
    const allowed = this.#calls.allows(toolCall);
    this.#atDenial = !allowed;
    // An "always" answer may be saved in the agent's settings, and so outlast this task and its mode.
    const wanted = allowed ? ['allow_once', 'allow_always'] : ['reject_once'];
    const [option] = wanted.flatMap((wantedKind) => options.filter((each) => each.kind === wantedKind));
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  async endTurn(usage: acp.Usage | null | undefined): Promise<TurnEnd> {
    // The SDK settles a request sooner than it delivers the notifications that came before the response.
    await nextTurn();
    this.#countTokens('turns', usage);
    const failure = this.#hasFailed ? this.#notice || "its turn failed (see the step's log)" : undefined;
    return { message: this.#message, failure, endedAtDenial: this.#atDenial };
  }

  #say(text: string, messageId: string | null | undefined): void {
    const { log } = this.#job;
    if (this.#speaking === 'thought') log.note('says:');
    if (this.#messageEnded || (messageId && this.#messageId && messageId !== this.#messageId)) this.#message = '';
    this.#speaking = 'message';
    this.#messageEnded = false;
    this.#atDenial = false;
    this.#messageId = messageId;
    this.#message += text;
    log.print(text, 'stdout');
  }

  #takeNotice(text: string): void {
    this.#notice = text.trim();
    this.#job.log.note(this.#notice);
  }

  #endMessageIfNew({ toolCallId }: acp.ToolCallUpdate): void {
    if (this.#calls.has(toolCallId)) return;
    this.#messageEnded = true;
    this.#speaking = undefined;
  }

  #countTokens(source: string, given: unknown): void {
    if (given) this.#job.meter.add(source, usageOf(given));
  }
}

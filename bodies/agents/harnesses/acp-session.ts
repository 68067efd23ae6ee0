import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { type Usage, usageSchema } from '../usage.ts';
import type { Job } from './job.ts';

/**
 * These kinds of tool call count as edits. A command can change files, and a change of mode can turn permissions off.
 */
const editingKinds: readonly string[] = ['edit', 'delete', 'move', 'execute', 'switch_mode'];
/** Agents name an MCP tool after its server, each with a separator of its own. */
const ourTool = /^(mcp[_.]+)?runchart[_.]+\w+$/;

const count = usageSchema.shape.tokens;
const tokenCounts = z.object({
  inputTokens: count,
  outputTokens: count,
  totalTokens: count,
  cachedReadTokens: count.nullable(),
  cachedWriteTokens: count.nullable(),
});

function usageOf(given: unknown): Usage {
  const counts = tokenCounts.safeParse(given).data ?? {};
  const { inputTokens = 0, outputTokens = 0, totalTokens: tokens = 0 } = counts;
  const cached = (counts.cachedReadTokens ?? 0) + (counts.cachedWriteTokens ?? 0);
  // Some agents count cached tokens as input. Others count them separately, and they must not be priced as output.
  const apart = inputTokens + cached + outputTokens <= tokens;
  return { inputTokens: inputTokens + (apart ? cached : 0), outputTokens, tokens };
}

interface ToolCall {
  title: string;
  kind: string;
  name?: string;
  hasDiff: boolean;
}

/** Handles an ACP agent's updates and requests for permission while it works. */
export class AcpSession {
  readonly #job: Job;
  /**
   * The unfinished tool calls are kept, because an update or a request for permission may give only what has changed.
   */
  readonly #calls = new Map<string, ToolCall>();
  #message = '';
  #messageId: string | null | undefined;
  #messageEnded = false;
  #speaking: 'message' | 'thought' | undefined;

  constructor(job: Job) {
    this.#job = job;
  }

  take(update: acp.SessionUpdate): void {
    const { log, meter } = this.#job;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        // Qwen Code reports the usage of each model request here.
        this.#countTokens('requests', update._meta?.usage);
        if (update.content.type === 'text' && update.content.text) this.#say(update.content.text, update.messageId);
        break;
      case 'agent_thought_chunk':
        if (update.content.type !== 'text') break;
        if (this.#speaking !== 'thought') log.note('thinks:');
        this.#speaking = 'thought';
        log.print(update.content.text, 'stdout');
        break;
      case 'tool_call':
      case 'tool_call_update': {
        const { title } = this.#track(update);
        if (update.status === 'failed') log.note(`failed: ${title}`);
        if (update.status === 'failed' || update.status === 'completed') this.#calls.delete(update.toolCallId);
        break;
      }
      case 'plan':
        log.note(`plans: ${update.entries.map(({ content, status }) => `${content} (${status})`).join('; ')}`);
        break;
      case 'usage_update': {
        const cents = count.safeParse((update.cost?.amount ?? Number.NaN) * 100).data;
        // In floating point, 0.07 dollars are 7.000000000000001 cents.
        if (cents !== undefined && update.cost?.currency.toUpperCase() === 'USD')
          meter.stateTotal(Number(cents.toFixed(8)));
        break;
      }
    }
  }

  decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    const { assignment, log } = this.#job;
    const { title, kind, name, hasDiff } = this.#track(toolCall);
    const changes = hasDiff || (editingKinds.includes(kind) && !ourTool.test(name ?? title));
    const allowed = assignment.mode === 'chat' || !changes;
    if (!allowed) log.note(`denied, since it works in ${assignment.mode} mode: ${title}`);
    // An "always" answer may be saved in the agent's settings, and so outlast this task and its mode.
    const wanted = allowed ? ['allow_once', 'allow_always'] : ['reject_once'];
    const [option] = wanted.flatMap((wantedKind) => options.filter((each) => each.kind === wantedKind));
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  /** Returns the turn's last message. */
  async endTurn(usage: acp.Usage | null | undefined): Promise<string> {
    // The SDK settles a request sooner than it delivers the notifications that came before the response.
    await nextTurn();
    this.#countTokens('turns', usage);
    const message = this.#message;
    this.#message = '';
    return message;
  }

  #say(text: string, messageId: string | null | undefined): void {
    const { log } = this.#job;
    if (this.#speaking === 'thought') log.note('says:');
    if (this.#messageEnded || (messageId && this.#messageId && messageId !== this.#messageId)) this.#message = '';
    this.#speaking = 'message';
    this.#messageEnded = false;
    this.#messageId = messageId;
    this.#message += text;
    log.print(text, 'stdout');
  }

  #track(update: acp.ToolCallUpdate): ToolCall {
    const known = this.#calls.get(update.toolCallId);
    const call = {
      title: update.title ?? known?.title ?? update.toolCallId,
      kind: update.kind ?? known?.kind ?? 'other',
      name: update.name ?? known?.name,
      hasDiff: Boolean(known?.hasDiff || update.content?.some(({ type }) => type === 'diff')),
    };
    this.#calls.set(update.toolCallId, call);
    if (known) return call;
    this.#job.log.note(`${call.kind === 'other' ? 'tool' : call.kind}: ${call.title}`);
    this.#messageEnded = true;
    this.#speaking = undefined;
    return call;
  }

  #countTokens(source: string, given: unknown): void {
    if (given) this.#job.meter.add(source, usageOf(given));
  }
}

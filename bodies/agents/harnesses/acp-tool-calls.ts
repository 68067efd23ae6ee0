import type * as acp from '@agentclientprotocol/sdk/unstable';
import { type ToolKind, toolKinds } from '../../../machines/template/model.ts';
import { forbiddenByMode, forbiddenByStep } from '../permissions.ts';
import type { Job } from './job.ts';

/** Agents name an MCP tool after its server, each with a separator of its own. */
const mcpToolName = /^(?:mcp[_.]+)?([a-z][a-z\d-]*)[_.]+[\w-]+$/i;
/** An agent keeps its plan and looks for its tools with these kinds, and cannot be made to ask first. */
const bookkeepingKinds: readonly ToolKind[] = ['think', 'other'];

interface ToolCall {
  title: string;
  kind: ToolKind;
  name?: string;
  server?: string;
  hasDiff: boolean;
  wasDenied: boolean;
}

/** Follows an agent's tool calls, and holds them to its step's mode and `tools`. */
export class ToolCalls {
  readonly #job: Job;
  /** Unfinished calls are kept, because an update or a request for permission may give only what has changed. */
  readonly #calls = new Map<string, ToolCall>();

  constructor(job: Job) {
    this.#job = job;
  }

  has(id: string): boolean {
    return this.#calls.has(id);
  }

  take(update: acp.ToolCallUpdate): void {
    const call = this.#track(update);
    if (update.status === 'failed') this.#job.log.note(`failed: ${call.title}`);
    if (update.status === 'completed') this.#failIfForbidden(call);
    if (update.status === 'failed' || update.status === 'completed') this.#calls.delete(update.toolCallId);
  }

  /** Decides a request for permission. */
  allows(update: acp.ToolCallUpdate): boolean {
    const { assignment, log } = this.#job;
    const call = this.#track(update);
    const kinds = this.#kindsOf(call);
    const byMode = forbiddenByMode(assignment.mode).some((kind) => kinds.includes(kind));
    const byStep = forbiddenByStep(assignment.tools).find((kind) => kinds.includes(kind));
    if (byMode) log.note(`denied, since it works in ${assignment.mode} mode: ${call.title}`);
    else if (byStep) log.note(`denied, since the step's tools do not allow ${byStep}: ${call.title}`);
    call.wasDenied = byMode || byStep !== undefined;
    return !call.wasDenied;
  }

  /** An agent that does not ask cannot be stopped in time, but its step must not pass. */
  #failIfForbidden(call: ToolCall): void {
    if (call.wasDenied) return;
    const kinds = this.#kindsOf(call).filter((kind) => !bookkeepingKinds.includes(kind));
    const kind = forbiddenByStep(this.#job.assignment.tools).find((each) => kinds.includes(each));
    if (!kind) return;
    const remedy = "Turn off its automatic approvals, or change the step's tools";
    this.#job.fail(
      new Error(`cannot honour the step's tools: it used ${kind} without asking (${call.title}). ${remedy}`),
    );
  }

  /** A call to Runchart, or to a server that the step names, is always allowed, and so has no kind. */
  #kindsOf({ kind, name, title, server, hasDiff }: ToolCall): ToolKind[] {
    if (hasDiff) return kind === 'delete' || kind === 'move' ? [kind] : [kind, 'edit'];
    const granted = ['runchart', ...(this.#job.assignment.mcpServers ?? [])];
    return granted.includes(server ?? mcpToolName.exec(name ?? title)?.[1] ?? '') ? [] : [kind];
  }

  #track(update: acp.ToolCallUpdate): ToolCall {
    const { log, known } = this.#job;
    const before = this.#calls.get(update.toolCallId);
    const call = {
      title: update.title ?? before?.title ?? update.toolCallId,
      kind: toolKinds.find((kind) => kind === update.kind) ?? before?.kind ?? 'other',
      name: update.name ?? before?.name,
      server: known?.mcpServerOf?.(update) ?? before?.server,
      hasDiff: Boolean(before?.hasDiff || update.content?.some(({ type }) => type === 'diff')),
      wasDenied: before?.wasDenied ?? false,
    };
    this.#calls.set(update.toolCallId, call);
    if (!before) log.note(`${call.kind === 'other' ? 'tool' : call.kind}: ${call.title}`);
    return call;
  }
}

import { resolve } from 'node:path';
import type { McpServer } from '@agentclientprotocol/sdk/unstable';
import { messageOf } from '../../../machines/errors.ts';
import type { Limits } from '../../../machines/limits.ts';
import { SandboxError } from '../../sandbox/run-sandboxed.ts';
import type { ProcessEnd, ProcessRequest } from '../../shell/process/run-process.ts';
import type { AgentLog } from '../agent-log.ts';
import type { Assignment } from '../assignment.ts';
import type { KnownAgent } from '../known/known-agent.ts';
import type { Meter } from '../usage.ts';

/** A harness is given this, and nothing else. */
export interface Job {
  /** If the task continues another, its prompt here begins with the earlier prompts and replies. */
  assignment: Assignment;
  command: readonly string[];
  /** The program gets only these environment variables. */
  env: Record<string, string>;
  mcp: { url: string; token: string };
  /** The step names these servers, beside ours. */
  mcpServers?: McpServer[];
  known?: KnownAgent;
  trustFolder?: boolean;
  /** An agent that loads this session of the continued task needs only this prompt. */
  earlier?: { sessionId: string; prompt: string; cents: number };
  /** Stores the id of the agent's session, for a task that continues this one. */
  keepSession?(session: Pick<Assignment, 'sessionId' | 'centsBefore'>): Promise<void>;
  log: Pick<AgentLog, 'print' | 'note'>;
  meter: Meter;
  limits: Limits;
  /** Aborts when the program must stop at once. */
  signal: AbortSignal;
  /** Aborts when the agent has submitted its answer. */
  answered: AbortSignal;
  /** Restarts the idle timeout. */
  touch(): void;
  hasReachedMcp?(): boolean;
  /** Stops the program, and fails the task with this reason. */
  fail(reason: Error): void;
  /** Runs a program in the agent's sandbox, if it has one. It may also read `setupFolder` there. */
  runProcess(request: ProcessRequest, setupFolder?: string): Promise<ProcessEnd>;
}

/**
 * Resolves once the program is gone, with its answer unless it submitted one. An error's message goes on from
 * "The agent "x" …".
 */
export type Harness = (job: Job) => Promise<{ output: unknown } | undefined>;

/** Runs the job's program in its folder. It returns nothing if the program was stopped because `done` aborted. */
export async function runProgram(
  job: Job,
  done: AbortSignal,
  streams: Pick<ProcessRequest, 'input' | 'onOutput'>,
): Promise<ProcessEnd | undefined> {
  const [program = '', ...args] = job.command;
  const signal = AbortSignal.any([job.signal, done]);
  // Resolved from the checkout, a relative path could name a file that a pull request's author wrote.
  const located = program.includes('/') ? resolve(program) : program;
  try {
    return await job.runProcess({
      program: located,
      args,
      cwd: job.assignment.folder,
      env: job.env,
      signal,
      ...streams,
    });
  } catch (cause) {
    job.signal.throwIfAborted();
    if (cause instanceof SandboxError) throw new Error(`did not start. ${cause.message}`, { cause });
    if (done.aborted) return undefined;
    if (!(cause instanceof Error && cause.cause)) throw cause;
    throw new Error(`did not start. ${messageOf(cause)}. Install it, or correct its harness's command`, { cause });
  }
}

export function describeExit({ exitCode, killedBy }: ProcessEnd): string {
  return exitCode === null ? `was killed by ${killedBy}` : `exited with code ${exitCode}`;
}

/** Calls `act` this long after the agent has answered, if its job is still going on. */
export function afterAnswer({ answered, signal }: Job, delayMs: number, act: () => void): void {
  answered.addEventListener('abort', () => {
    if (signal.aborted) return;
    const timer = setTimeout(act, delayMs);
    signal.addEventListener('abort', () => clearTimeout(timer));
  });
}

import { setMaxListeners } from 'node:events';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { runStepProcess } from '../sandbox/run-sandboxed.ts';
import { environmentOf } from '../shell/environment.ts';
import { AgentLog } from './agent-log.ts';
import type { AgentRunner, RunningAgent } from './agent-runner.ts';
import type { AgentTask } from './assignment.ts';
import { exchangesBefore, resumptionOf } from './continuation.ts';
import type { ModelHarness, ProgramHarness } from './definitions.ts';
import { runCommand } from './harnesses/command.ts';
import type { Harness, Job } from './harnesses/job.ts';
import { knownAgentOf } from './known/registry.ts';
import { describeServer } from './mcp-servers.ts';
import { agentSandbox } from './sandbox.ts';
import { secretsOf } from './secrets.ts';
import { newTaskToken } from './task-token.ts';
import { Meter } from './usage.ts';

const defaultIdleMs = 30 * 60_000;
/** A variable of 128 KiB keeps a program from starting, so this limit stays far below that. */
const maxSchemaVariableLength = 32 * 1024;

const harnesses: Record<ProgramHarness['type'], Harness> = {
  command: runCommand,
  acp: async (job) => (await import('./harnesses/acp.ts')).runAcp(job),
};

/** Runs an agent's program once, for one task. Afterwards the task has ended, or stays open for another start. */
export class AgentProcess implements RunningAgent {
  task: AgentTask;
  tokenHash: string | undefined;
  readonly log: AgentLog;
  meter: Meter | undefined;
  readonly #runner: AgentRunner;
  readonly #ctx: BodyContext;
  /** Aborting this stops the program. If the task is still open, it fails with the abort's reason. */
  readonly #stop = new AbortController();
  readonly #answered = new AbortController();
  readonly #subtasks = new Map<string, Promise<void>>();
  #answering: Promise<void> | undefined;
  #hasCalled = false;
  #idle: NodeJS.Timeout | undefined;

  /** `shared` says that the step has other agents at work. */
  constructor(runner: AgentRunner, ctx: BodyContext, task: AgentTask, shared: boolean) {
    this.#runner = runner;
    this.#ctx = ctx;
    this.task = task;
    // Each of a leader's subtasks adds a listener, and Node would print a warning past ten.
    setMaxListeners(0, this.#stop.signal);
    this.log = new AgentLog(ctx, task.request.assignee, shared, (reason) => this.#stop.abort(reason));
  }

  /** Returns whether the task failed here. If `signal` aborts, the program is stopped and the task stays as it is. */
  async work(signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return false;
    const runner = this.#runner;
    const task = this.task;
    const stop = (): void => this.#stop.abort();
    signal.addEventListener('abort', stop);
    runner.processes.set(task.id, this);
    // An agent that has answered gets a moment to report its usage. If something else ended the task, it is stopped at
    // once.
    void runner.store.untilEnded(task, this.#stop.signal).then(async () => {
      await this.#answering;
      if (!this.#answered.signal.aborted) stop();
    });
    try {
      const outcome = await this.#runProgram().catch((error) => ({ error: this.#explain(error) }));
      stop();
      await Promise.allSettled(this.#subtasks.values());
      await this.meter?.settle();
      if (signal.aborted || !outcome) return false;
      await runner.endUnlessEnded(task, outcome).catch((error) => {
        // The agent's final message may be over a limit.
        if (!(error instanceof RunchartError)) throw error;
        return runner.endUnlessEnded(task, {
          error: this.#explain(new Error(`gave no usable answer. ${messageOf(error)}`)),
        });
      });
      return (await runner.store.require(task, task.id)).status === 'failed';
    } finally {
      stop();
      clearTimeout(this.#idle);
      signal.removeEventListener('abort', stop);
      if (runner.processes.get(task.id) === this) runner.processes.delete(task.id);
    }
  }

  /** Restarts the idle timeout, because the agent has shown that it is alive. */
  touch(): void {
    this.#idle?.refresh();
  }

  /** Notes a request of the agent to our MCP server. */
  takeCall(): void {
    this.#hasCalled = true;
    this.touch();
  }

  /** Completes the task with the answer that its agent has submitted. */
  async answerWith(output: unknown): Promise<void> {
    const answering = this.#runner.store.end(this.task, { output });
    this.#answering = answering.then(
      () => this.#answered.abort(),
      () => {},
    );
    await answering;
  }

  /** Starts a team member's program for a subtask, unless it is running. It is stopped when this program is. */
  delegate(subtask: AgentTask): void {
    if (this.#subtasks.has(subtask.id)) return;
    const done = new AgentProcess(this.#runner, this.#ctx, subtask, true).work(this.#stop.signal).then(
      () => {},
      (error) => this.#stop.abort(new Error(`lost a member's work: ${messageOf(error)}`)),
    );
    this.#subtasks.set(subtask.id, done);
  }

  async #runProgram(): Promise<{ output: unknown } | undefined> {
    const runner = this.#runner;
    const ctx = this.#ctx;
    const { store } = runner;
    const task = await this.#inLocalFolder();
    const { harness, price, id } = await runner.agents.require(task.workspace, task.request.assignee).catch((cause) => {
      throw new Error(`could not be started. ${messageOf(cause)}`, { cause });
    });
    if (harness.type === 'external') throw new Error('became external while its task was open. Retry the run');
    const { token, tokenHash } = newTaskToken();
    const claimed = await store.claim(task, { claimedBy: id, tokenHash });
    if (!claimed) return undefined;
    this.tokenHash = tokenHash;

    const idleMs = harness.idleTimeoutMs ?? defaultIdleMs;
    const hung = `was silent for ${idleMs} ms, and was stopped. If it needs longer, raise its harness's idleTimeoutMs`;
    this.#idle = setTimeout(() => this.#stop.abort(new Error(hung)), idleMs);
    const meter = new Meter(price, (cost, { cents, tokens }) =>
      store.addCost(task, cost, { cents: claimed.costCents + cents, tokens: claimed.tokens + tokens }),
    );
    this.meter = meter;
    if (harness.type === 'model') return this.#askModel(harness, meter);

    const mcp = { url: await runner.mcpUrl(task), token };
    const sandbox = await agentSandbox(ctx, harness, task.request, mcp.url);
    const env = this.#environment(harness, mcp, sandbox !== undefined);
    const servers = (task.request.mcpServers ?? []).map((name) =>
      describeServer(runner.mcpServers, name, ctx.engineSecret),
    );
    this.log.hide(servers.flatMap(({ secrets }) => secrets));
    const job: Job = {
      ...(await resumptionOf(store, task)),
      mcpServers: servers.map(({ server }) => server),
      known: knownAgentOf(harness),
      trustFolder: harness.type === 'acp' && harness.trustFolder,
      keepSession: (session) => store.amend(task, session),
      command: harness.command,
      env,
      mcp,
      meter,
      log: this.log,
      limits: ctx.limits,
      signal: this.#stop.signal,
      answered: this.#answered.signal,
      touch: () => this.touch(),
      hasReachedMcp: () => this.#hasCalled,
      fail: (reason) => this.#stop.abort(reason),
      runProcess(request, setupFolder) {
        const read = [...(sandbox?.read ?? []), ...(setupFolder ? [setupFolder] : [])];
        return runStepProcess(ctx, sandbox && { ...sandbox, read }, request);
      },
    };
    try {
      return await harnesses[harness.type](job);
    } catch (cause) {
      const tail = this.log.stderrTail();
      throw new Error(`${messageOf(cause)}${tail && `. The end of its stderr: ${tail}`}`, { cause });
    } finally {
      this.log.flush();
    }
  }

  /** A step goes on elsewhere when its worker is lost, so the task may have been stored with another's folder. */
  async #inLocalFolder(): Promise<AgentTask> {
    const { store } = this.#runner;
    const { task } = this;
    const folder = store.folderOf(this.#ctx, task);
    if (folder === task.request.folder) return task;
    await store.amend(task, { folder });
    this.task = { ...task, request: { ...task.request, folder } };
    return this.task;
  }

  async #askModel(harness: ModelHarness, meter: Meter): Promise<{ output: unknown }> {
    const secrets = secretsOf(harness, this.#ctx.engineSecret).map(([, value]) => value);
    this.log.hide(secrets);
    const { runModel } = await import('./model/harness.ts');
    return runModel({
      assignment: this.task.request,
      settings: { ...harness, model: this.task.request.model ?? harness.model },
      apiKey: secrets[0]?.trim(),
      earlier: await exchangesBefore(this.#runner.store, this.task, this.task.request.continues),
      meter,
      log: this.log,
      limits: this.#ctx.limits,
      signal: this.#stop.signal,
      touch: () => this.touch(),
    }).finally(() => this.log.flush());
  }

  #environment(harness: ProgramHarness, mcp: Job['mcp'], isSandboxed: boolean): Record<string, string> {
    const granted = secretsOf(harness, this.#ctx.engineSecret);
    const { schema, mode } = this.task.request;
    const schemaText = schema === undefined ? '' : JSON.stringify(schema);
    const { variables, secrets } = environmentOf(this.#ctx, {
      isSandboxed,
      defaults: harness.env,
      overrides: [
        ...granted,
        ['RUNCHART_MCP_URL', mcp.url],
        ['RUNCHART_TASK_TOKEN', mcp.token],
        ['RUNCHART_TASK_ID', this.task.id],
        ['RUNCHART_MODE', mode],
        ...(schemaText && schemaText.length <= maxSchemaVariableLength
          ? [['RUNCHART_OUTPUT_SCHEMA', schemaText] as const]
          : []),
      ],
    });
    this.log.hide([...secrets, ...granted.map(([, value]) => value), mcp.token]);
    return variables;
  }

  /** Words the task's error and masks its secrets. The step masks only its own error, and not the task's. */
  #explain(error: unknown): string {
    return this.log.mask(`The agent "${this.task.request.assignee}" ${messageOf(error)}`);
  }
}

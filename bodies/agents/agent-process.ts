import { setMaxListeners } from 'node:events';
import { keepSession } from '../../db/task-work.ts';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { runStepProcess } from '../sandbox/run-sandboxed.ts';
import { environmentOf } from '../shell/environment.ts';
import { AgentLog } from './agent-log.ts';
import type { AgentTask } from './assignment.ts';
import { exchangesBefore, resumptionOf } from './continuation.ts';
import type { ModelHarness, ProgramHarness } from './definitions.ts';
import { runCommand } from './harnesses/command.ts';
import type { Harness, Job } from './harnesses/job.ts';
import { knownAgentOf } from './known/registry.ts';
import { describeServer } from './mcp-servers.ts';
import { agentSandbox } from './sandbox.ts';
import { secretsOf } from './secrets.ts';
import type { AgentTaskService, RunningAgent } from './task-service.ts';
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
  readonly log: AgentLog;
  meter: Meter | undefined;
  readonly #service: AgentTaskService;
  readonly #ctx: BodyContext;
  readonly #task: AgentTask;
  /** Aborting this stops the program. If the task is still open, it fails with the abort's reason. */
  readonly #stop = new AbortController();
  readonly #answered = new AbortController();
  readonly #subtasks = new Map<string, Promise<void>>();
  #answering: Promise<void> | undefined;
  #hasCalled = false;
  #idle: NodeJS.Timeout | undefined;

  /** `shared` says that the step has other agents at work. */
  constructor(service: AgentTaskService, ctx: BodyContext, task: AgentTask, shared: boolean) {
    this.#service = service;
    this.#ctx = ctx;
    this.#task = task;
    // Each of a leader's subtasks adds a listener, and Node would print a warning past ten.
    setMaxListeners(0, this.#stop.signal);
    this.log = new AgentLog(ctx, task.request.assignee, shared, (reason) => this.#stop.abort(reason));
  }

  /** Returns whether the task failed here. If `signal` aborts, the program is stopped and the task stays as it is. */
  async work(signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return false;
    const service = this.#service;
    const task = this.#task;
    const stop = (): void => this.#stop.abort();
    signal.addEventListener('abort', stop);
    service.processes.set(task.id, this);
    // An agent that has answered gets a moment to report its usage. If something else ended the task, it is stopped at
    // once.
    void service.untilEnded(task, this.#stop.signal).then(async () => {
      await this.#answering;
      if (!this.#answered.signal.aborted) stop();
    });
    try {
      const outcome = await this.#runProgram().catch((error) => ({ error: this.#explain(error) }));
      stop();
      await Promise.allSettled(this.#subtasks.values());
      await this.meter?.settle();
      if (signal.aborted || !outcome) return false;
      await service.endUnlessEnded(task, outcome).catch((error) => {
        // The agent's final message may be over a limit.
        if (!(error instanceof RunchartError)) throw error;
        return service.endUnlessEnded(task, {
          error: this.#explain(new Error(`gave no usable answer. ${messageOf(error)}`)),
        });
      });
      return (await service.require(task.workspace, task.id)).status === 'failed';
    } finally {
      stop();
      clearTimeout(this.#idle);
      signal.removeEventListener('abort', stop);
      if (service.processes.get(task.id) === this) service.processes.delete(task.id);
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
    const answering = this.#service.host.completeTask(this.#task.workspace, this.#task.id, { output });
    this.#answering = answering.then(
      () => this.#answered.abort(),
      () => {},
    );
    await answering;
  }

  /** Starts a team member's program for a subtask, unless it is running. It is stopped when this program is. */
  delegate(subtask: AgentTask): void {
    if (this.#subtasks.has(subtask.id)) return;
    const done = new AgentProcess(this.#service, this.#ctx, subtask, true).work(this.#stop.signal).then(
      () => {},
      (error) => this.#stop.abort(new Error(`lost a member's work: ${messageOf(error)}`)),
    );
    this.#subtasks.set(subtask.id, done);
  }

  async #runProgram(): Promise<{ output: unknown } | undefined> {
    const service = this.#service;
    const ctx = this.#ctx;
    const task = this.#task;
    const { harness, price, id } = await service.agents
      .require(task.workspace, task.request.assignee)
      .catch((cause) => {
        throw new Error(`could not be started. ${messageOf(cause)}`, { cause });
      });
    if (harness.type === 'external') throw new Error('became external while its task was open. Retry the run');
    const claim = await service.issueToken(task, id, true);
    if (!claim) return undefined;

    const idleMs = harness.idleTimeoutMs ?? defaultIdleMs;
    const hung = `was silent for ${idleMs} ms, and was stopped. If it needs longer, raise its harness's idleTimeoutMs`;
    this.#idle = setTimeout(() => this.#stop.abort(new Error(hung)), idleMs);
    const meter = new Meter(price, (cost) => service.host.addTaskCost(task.workspace, task.id, cost));
    this.meter = meter;
    if (harness.type === 'model') return this.#askModel(harness, meter);

    const mcp = { url: await service.mcpUrl(), token: claim.token };
    const sandbox = await agentSandbox(ctx, harness, task.request, mcp.url);
    const env = this.#environment(harness, mcp, sandbox !== undefined);
    const servers = (task.request.mcpServers ?? []).map((name) =>
      describeServer(service.mcpServers, name, ctx.engineSecret),
    );
    this.log.hide(servers.flatMap(({ secrets }) => secrets));
    const job: Job = {
      ...(await resumptionOf(service, task)),
      mcpServers: servers.map(({ server }) => server),
      known: knownAgentOf(harness),
      trustFolder: harness.type === 'acp' && harness.trustFolder,
      keepSession: (session) => keepSession(service.host.database.orm, task, session),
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

  async #askModel(harness: ModelHarness, meter: Meter): Promise<{ output: unknown }> {
    const secrets = secretsOf(harness, this.#ctx.engineSecret).map(([, value]) => value);
    this.log.hide(secrets);
    const { runModel } = await import('./model/harness.ts');
    return runModel({
      assignment: this.#task.request,
      settings: { ...harness, model: this.#task.request.model ?? harness.model },
      apiKey: secrets[0]?.trim(),
      earlier: await exchangesBefore(this.#service, this.#task),
      meter,
      log: this.log,
      limits: this.#ctx.limits,
      signal: this.#stop.signal,
      touch: () => this.touch(),
    }).finally(() => this.log.flush());
  }

  #environment(harness: ProgramHarness, mcp: Job['mcp'], isSandboxed: boolean): Record<string, string> {
    const granted = secretsOf(harness, this.#ctx.engineSecret);
    const { schema, mode } = this.#task.request;
    const schemaText = schema === undefined ? '' : JSON.stringify(schema);
    const { variables, secrets } = environmentOf(this.#ctx, {
      isSandboxed,
      defaults: harness.env,
      overrides: [
        ...granted,
        ['RUNCHART_MCP_URL', mcp.url],
        ['RUNCHART_TASK_TOKEN', mcp.token],
        ['RUNCHART_TASK_ID', this.#task.id],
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
    return this.log.mask(`The agent "${this.#task.request.assignee}" ${messageOf(error)}`);
  }
}

import { pino } from 'pino';
import { queueName } from '../../../machines/template/placement.ts';
import { runWorker } from '../../worker/worker.ts';
import { remoteServerOf } from '../connection/connection.ts';
import { drainMsOf } from '../drain-option.ts';
import { ExitCode, UsageError } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { jsonLine, print } from '../print/terminal.ts';
import { hideProjectFiles, loadBodies } from '../project/modules.ts';

export async function worker(
  invocation: Invocation,
  options: { queue: string[]; concurrency: number; drain?: string },
): Promise<number> {
  const { settings, signal } = invocation;
  const { project } = settings;
  const queues = [...new Set(options.queue)];
  for (const queue of queues) {
    const [issue] = queueName.safeParse(queue).error?.issues ?? [];
    if (issue) throw new UsageError(`--queue ${JSON.stringify(queue)} ${issue.message}`);
  }
  const server = remoteServerOf(settings);
  if (!server)
    throw new UsageError("Set RUNCHART_URL to the server's address, and RUNCHART_TOKEN to a token with the scope work");
  hideProjectFiles(settings);
  await runWorker({
    server,
    workspace: invocation.namesWorkspace ? invocation.workspace : undefined,
    queues,
    concurrency: options.concurrency,
    engine: { ...settings.engine, bodies: project && (await loadBodies(project)) },
    logger: pino(process.stderr),
    signal,
    drainMs: drainMsOf(options.drain),
    onReady: (id) =>
      print(invocation.json ? jsonLine({ id, queues }) : `The worker ${id} takes steps from: ${queues.join(', ')}`),
  }).finally(() => {
    // Temporal's native threads, or a body that ignores its signal, could keep the process alive.
    setTimeout(() => process.exit(), 1000).unref();
  });
  return ExitCode.ok;
}

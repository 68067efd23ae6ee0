import { mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Setup } from '../known/known-agent.ts';
import { forbiddenByMode, forbiddenByStep } from '../permissions.ts';
import type { Job } from './job.ts';

/** Calls `run` with the job as its known agent needs it. The files that were written for it are removed afterwards. */
export async function withSetup<Result>(job: Job, run: (job: Job, setup: Setup) => Promise<Result>): Promise<Result> {
  if (!job.known) return run(job, {});
  const { folder, mode, tools, model } = job.assignment;
  const files = mkdtempSync(join(tmpdir(), 'runchart-agent-'));
  try {
    const setup = job.known.setUp({
      folder,
      env: job.env,
      forbidden: [...new Set([...forbiddenByMode(mode), ...forbiddenByStep(tools)])],
      forbiddenByStep: forbiddenByStep(tools),
      model,
      trustFolder: Boolean(job.trustFolder),
      writeFile(name, content) {
        writeFileSync(join(files, name), content);
        return join(files, name);
      },
    });
    const command = [...job.command, ...(setup.args ?? [])];
    const env = { ...job.env, ...setup.env };
    return await run({ ...job, command, env, runProcess: (request) => job.runProcess(request, files) }, setup);
  } finally {
    await rm(files, { recursive: true, force: true });
  }
}

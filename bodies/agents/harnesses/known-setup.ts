import { mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Setup } from '../known/known-agent.ts';
import { forbiddenByMode, forbiddenByStep } from '../permissions.ts';
import type { Job } from './job.ts';

/**
 * Adds the arguments, variables and temporary files that a known agent (one that Runchart has been tested with) needs
 * to the job, and calls `run` with it. The files are removed afterwards. Any other agent's job is passed on unchanged.
 */
export async function withSetup<Result>(job: Job, run: (job: Job, setup: Setup) => Promise<Result>): Promise<Result> {
  if (!job.known) return run(job, {});
  const { folder, mode, tools, model } = job.assignment;
  const tempFolder = mkdtempSync(join(tmpdir(), 'runchart-agent-'));
  try {
    const setup = job.known.setUp({
      folder,
      env: job.env,
      forbidden: [...new Set([...forbiddenByMode(mode), ...forbiddenByStep(tools)])],
      forbiddenByStep: forbiddenByStep(tools),
      model,
      trustFolder: Boolean(job.trustFolder),
      writeFile(name, content) {
        writeFileSync(join(tempFolder, name), content);
        return join(tempFolder, name);
      },
    });
    const command = [...job.command, ...(setup.args ?? [])];
    const env = { ...job.env, ...setup.env };
    return await run({ ...job, command, env, runProcess: (request) => job.runProcess(request, tempFolder) }, setup);
  } finally {
    await rm(tempFolder, { recursive: true, force: true });
  }
}

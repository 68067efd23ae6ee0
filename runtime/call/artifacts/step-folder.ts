import { realpath } from 'node:fs/promises';
import { isWithin, realPathOf, resolveShownPath } from '../../contract/paths.ts';
import { projectFilesOf } from '../../contract/project-files.ts';
import { createContext } from '../context.ts';
import type { Execution } from '../request.ts';
import type { Folder } from './folder.ts';

/** No step of a dry run or of a generated test has worked on files. */
export function hasFiles({ request, host }: Execution): boolean {
  return !request.dryRun && !host.hasStubBodies;
}

/** Artifacts are read and written outside any sandbox, so they keep away from all that a sandbox would hide. */
export async function stepFolderOf(call: Execution): Promise<Folder> {
  const { home, secretsDir } = call.host;
  const { source, template } = call.request;
  const written = createContext(call).workDir();
  const path = (source.config.sandbox ?? template.sandbox) ? resolveShownPath(written, home) : await realpath(written);
  const secrets = secretsDir && realPathOf(secretsDir);
  const realHome = realPathOf(home) ?? home;
  if (path === realHome || (secrets && isWithin(path, secrets))) {
    throw new Error(`its folder ${path} holds the engine's own data. Set cwd to another`);
  }
  const reserved = [realHome, ...(secrets ? [secrets] : []), ...projectFilesOf(home)];
  return { path, reserved: reserved.filter((each) => !isWithin(path, each)) };
}

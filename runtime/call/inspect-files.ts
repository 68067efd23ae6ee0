// Enforces `unchanged`. An attempt of a step that such a rule names begins with this call, and its body or block starts
// only once the result is committed. The call runs where bodies do, because the files are there. For the same reason
// it captures the diff of a gate whose checkout is on a worker.
import { realpath } from 'node:fs/promises';
import type { RecordedFiles } from '../../machines/chart/context.ts';
import { messageOf } from '../../machines/errors.ts';
import type { AttemptResult } from '../core/attempt-result.ts';
import { captureDiff } from './capture-shown.ts';
import { createContext } from './context.ts';
import { GitTrees } from './git-tree.ts';
import type { Execution } from './request.ts';
import { maskedFailure } from './result.ts';

const maxNamedFiles = 20;

export async function inspectFiles(call: Execution): Promise<AttemptResult> {
  const { request, host } = call;
  const { step, expectedFiles = [] } = request;
  const trees = new GitTrees(await realpath(host.home), host.signal());
  const readings = new Map<string, RecordedFiles>();
  const read = async (folder: string): Promise<RecordedFiles> => {
    const top = await trees.checkoutOf(folder);
    const files = readings.get(top) ?? (await trees.read(top));
    readings.set(top, files);
    return files;
  };

  try {
    for (const { required, files } of expectedFiles) {
      const rule = `a rule says that the files must be as they were when "${required}" started`;
      if (files.length === 0) throw new Error(`${rule}, and they were not recorded then. Fork from that step`);
      for (const before of files) {
        const after = await read(before.gitFolder).catch((cause) => {
          throw new Error(`${rule}, and they cannot be read: ${messageOf(cause)}`);
        });
        const changed = await trees.differences(before, after);
        if (changed.length > 0) throw new Error(`${rule}. These differ: ${listFiles(changed)}`);
      }
    }
    const context = createContext(call);
    const files =
      step.recordsFiles &&
      (await read(context.workDir()).catch((cause) => {
        throw new Error(`a rule with "unchanged" needs its files to be recorded, and ${messageOf(cause)}`);
      }));
    const diff =
      step.capturesDiff &&
      (await captureDiff(call, context).catch((cause) => {
        throw new Error(`its diff cannot be read. ${messageOf(cause)}`);
      }));
    return { type: 'step.inspected', step: step.id, files, diff };
  } catch (error) {
    return maskedFailure(call, `It was not executed, because ${messageOf(error)}`, false);
  }
}

function listFiles(names: readonly string[]): string {
  const more = names.length > maxNamedFiles ? ` and ${names.length - maxNamedFiles} more` : '';
  return names.slice(0, maxNamedFiles).join(', ') + more;
}

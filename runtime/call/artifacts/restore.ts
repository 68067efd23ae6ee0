// Puts the artifacts of earlier steps in a step's folder, before its body starts.
import { addAbortSignal } from 'node:stream';
import { clashOf } from '../../../machines/artifact.ts';
import { messageOf } from '../../../machines/errors.ts';
import type { Restore } from '../../core/step-artifacts.ts';
import type { Execution } from '../request.ts';
import { writeArtifact } from './folder.ts';
import { stepFolderOf } from './step-folder.ts';
import { forEachInParallel, withTransfers } from './transfer.ts';

export async function restoreArtifacts(call: Execution, restore: Restore): Promise<void> {
  const { artifacts, output } = call.host;
  try {
    requireUploads(call, restore);
    const uploads = restore.steps.flatMap((step) => step.uploads);
    if (uploads.length === 0) return;
    const folder = await stepFolderOf(call);
    await withTransfers(call, async (untilAvailable) => {
      const listed = await untilAvailable(() => artifacts.list(uploads));
      const clash = clashOf(listed);
      if (clash) throw new Error(`${clash}. Give each a path of its own, or restore only one`);
      const files = [...new Map(listed.map((file) => [file.path, file])).values()];
      await forEachInParallel(files, (file) =>
        untilAvailable(() =>
          writeArtifact(folder, file, async () => addAbortSignal(call.host.signal(), await artifacts.open(file.id))),
        ),
      );
      output.log(`Restored ${files.length} ${files.length === 1 ? 'artifact' : 'artifacts'}`);
    });
    // The call may have been stopped as the last file arrived, and its body must then not begin.
    call.host.signal().throwIfAborted();
  } catch (error) {
    throw new Error(`It was not executed, because its artifacts were not restored: ${messageOf(error)}`);
  }
}

/** A step that went on without the files that it asked for could pass on stale ones. Only alternatives may be skipped. */
function requireUploads({ host }: Execution, { steps, isForHandler }: Restore): void {
  const empty = steps.filter(({ uploads }) => uploads.length === 0);
  for (const { stepId, hasFailed } of empty) {
    const reason = `"${stepId}" ${hasFailed ? 'failed, and stored nothing' : 'did not run'}`;
    if (!isForHandler && (hasFailed || empty.length === steps.length)) throw new Error(reason);
    host.output.log(`There is nothing to restore from one step: ${reason}`);
  }
}

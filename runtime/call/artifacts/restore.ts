// Puts the artifacts of earlier steps in a step's folder, before its body starts.
import { addAbortSignal } from 'node:stream';
import type { Artifact } from '../../../machines/artifact.ts';
import { messageOf } from '../../../machines/errors.ts';
import type { Restore } from '../../core/step-artifacts.ts';
import type { Execution } from '../request.ts';
import { writeArtifact } from './folder.ts';
import { stepFolderOf } from './step-folder.ts';
import { forEachInParallel, untilAvailable } from './transfer.ts';

export async function restoreArtifacts(call: Execution, restore: Restore): Promise<void> {
  const { artifacts, output } = call.host;
  try {
    requireUploads(call, restore);
    const uploads = restore.steps.flatMap((step) => step.uploads);
    if (uploads.length === 0) return;
    const files = withoutClashes(await untilAvailable(call, () => artifacts.list(uploads)));
    const folder = await stepFolderOf(call);
    await forEachInParallel(files, (file) =>
      untilAvailable(call, () =>
        writeArtifact(folder, file, async () => addAbortSignal(call.host.signal(), await artifacts.open(file.id))),
      ),
    );
    output.log(`Restored ${files.length} ${files.length === 1 ? 'artifact' : 'artifacts'}`);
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

function withoutClashes(artifacts: readonly Artifact[]): Artifact[] {
  const byPath = new Map<string, Artifact>();
  for (const artifact of artifacts) {
    const { path, sha256, mode, address } = artifact;
    const other = byPath.get(path) ?? artifact;
    if (other.sha256 !== sha256 || (other.mode & 0o100) !== (mode & 0o100)) {
      const clash = `"${other.address}" and "${address}" stored different files at ${JSON.stringify(path)}`;
      throw new Error(`${clash}. Give each a path of its own, or restore only one`);
    }
    byPath.set(path, other);
  }
  return [...byPath.values()];
}

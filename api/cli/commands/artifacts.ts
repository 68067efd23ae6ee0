import { mkdir, realpath } from 'node:fs/promises';
import { addAbortSignal } from 'node:stream';
import { type Artifact, clashOf } from '../../../machines/artifact.ts';
import { writeArtifact } from '../../../runtime/call/artifacts/folder.ts';
import { forEachInParallel } from '../../../runtime/call/artifacts/transfer.ts';
import { type Connection, connected } from '../connection/connection.ts';
import { everyItem } from '../every-item.ts';
import { ExitCode, UsageError } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';

interface Options {
  out?: string;
  step?: string;
  byStep?: boolean;
}

export async function artifacts(invocation: Invocation, options: Options, runId: string): Promise<number> {
  const { out, step: stepId, byStep } = options;
  if (out === '') throw new UsageError('--out is empty. Give a folder');
  if (byStep && out === undefined) throw new UsageError('--by-step does nothing without --out');
  const items = await connected(invocation, 'brief', async (connection) => {
    const listed = await connection.repeatable((workspace) =>
      everyItem((query) => workspace.listArtifacts(runId, { ...query, stepId })),
    );
    if (out !== undefined && listed.length > 0) {
      await download(connection, runId, byStep ? listed.map(inFolderOfStep) : listed, out, invocation.signal);
    }
    return listed;
  });

  if (invocation.json) printJson({ items });
  else if (items.length === 0) note('No artifacts.');
  else if (out !== undefined) print(`Wrote ${items.length} ${items.length === 1 ? 'artifact' : 'artifacts'} to ${out}`);
  else {
    table(print, [
      ['STEP', 'PATH', 'BYTES', 'SHA-256'].map((title) => paint('dim', title)),
      ...items.map(({ address, path, bytes, sha256 }) => [oneLine(address), oneLine(path), String(bytes), sha256]),
    ]);
  }
  // A script that goes on with the folder must not take an empty download for a success.
  return out !== undefined && items.length === 0 ? ExitCode.failed : ExitCode.ok;
}

/** A step's id can be any text, so what would make it more or less than one folder is percent-encoded. */
function inFolderOfStep(artifact: Artifact): Artifact {
  const folder = artifact.address.replace(/^\.|[/%]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return { ...artifact, path: `${folder}/${artifact.path}` };
}

async function download(
  connection: Connection,
  runId: string,
  files: readonly Artifact[],
  out: string,
  signal: AbortSignal,
): Promise<void> {
  const clash = clashOf(files);
  if (clash) throw new UsageError(`${clash}. Add --by-step for a folder for each step, or choose one with --step`);
  await mkdir(out, { recursive: true });
  const folder = { path: await realpath(out), reserved: [] };
  await forEachInParallel(files, (file) =>
    writeArtifact(folder, file, async () => {
      const { content } = await connection.repeatable((workspace) => workspace.readArtifact(runId, file.id));
      return addAbortSignal(signal, content);
    }),
  );
}

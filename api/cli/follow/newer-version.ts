import { RunchartError } from '../../../machines/errors.ts';
import type { PipelineRun } from '../../../machines/run.ts';
import type { Connection } from '../connection/connection.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { note, oneLine, paint } from '../print/terminal.ts';

/** A retry stays on the run's version of its template. This says so if a later one is saved, and gives whether one is. */
export async function noteNewerVersion(
  invocation: Invocation,
  connection: Connection,
  { id, templateId, templateVersion }: PipelineRun,
): Promise<boolean> {
  const latest = await connection
    .repeatable((workspace) => workspace.getTemplate(templateId))
    .catch((error) => {
      // The template may have been deleted.
      if (!(error instanceof RunchartError)) throw error;
    });
  if (!latest || latest.version <= templateVersion) return false;
  note(
    `A retry keeps version ${templateVersion} of ${oneLine(templateId)}. To go on with the latest, version ${latest.version}:\n  `,
    paint('cyan', commandLine(invocation, 'fork', [id], { latest: true })),
  );
  return true;
}

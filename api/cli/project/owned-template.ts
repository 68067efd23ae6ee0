// Running a file saves it under its id. This warns when that replaces the template of one of the project's files.
import { RunchartError } from '../../../machines/errors.ts';
import { defaultLimits } from '../../../machines/limits.ts';
import { renameFields } from '../../../machines/template/fields.ts';
import { Report } from '../../../machines/template/report.ts';
import { exportedNames } from '../../../machines/template/schema.ts';
import { readSource } from '../../../machines/template/source.ts';
import { at } from '../../../machines/template/written.ts';
import type { SavedTemplate } from '../../engine.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import type { Connection } from '../connection/connection.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { note, oneLine, paint } from '../print/terminal.ts';
import { saveTemplateFile, type TemplateFile } from '../template-file.ts';
import type { Loading } from './template-loader.ts';

/** An owner is the project's file that a template is loaded from, with the version that is live. */
interface Owner {
  file: string;
  version: number;
}

/** Saves a file's template and gives its id. `loadings` are the project's files, which have just been saved. */
export async function saveAndWarnOfOwner(
  invocation: Invocation,
  connection: Connection,
  workspace: WorkspaceClient,
  file: TemplateFile,
  loadings: Loading[],
): Promise<string> {
  const onServer = connection.place === 'server' ? await ownerOnServer(connection, workspace, file) : undefined;
  const saved = await saveTemplateFile(workspace, file);
  const owner = onServer ?? ownerAmong(loadings, saved);
  if (!owner || owner.version === saved.version) return saved.id;

  const [id, path, ownerPath] = [saved.id, file.path, owner.file].map(oneLine);
  const undo = onServer
    ? `touch ${ownerPath} on the server, which then loads it again`
    : `save the project's files again with: ${commandLine(invocation, 'templates', ['list'])}`;
  note(paint('yellow', `warning: ${path} has replaced "${id}", which comes from ${ownerPath}.`));
  note(`  It is saved as version ${saved.version}, which everyone's new runs of "${id}" now use.`);
  note(`  To try a copy, give it another id. To undo this, ${undo}\n`);
  return saved.id;
}

function ownerAmong(loadings: Loading[], { id }: SavedTemplate): Owner | undefined {
  const own = loadings.find((each) => each.outcome === 'saved' && each.template.id === id);
  return own?.outcome === 'saved' ? { file: own.file, version: own.template.version } : undefined;
}

async function ownerOnServer(
  connection: Connection,
  workspace: WorkspaceClient,
  { text }: TemplateFile,
): Promise<Owner | undefined> {
  try {
    const report = new Report();
    const source = renameFields(readSource(text, defaultLimits, report), exportedNames.template, report);
    const id = String(at(source, 'id').value);
    const file = await connection.fileOnServer(id);
    return file === undefined ? undefined : { file, version: (await workspace.getTemplate(id)).version };
  } catch (error) {
    // A new template has no owner. If the file or the token is at fault, saving it says so.
    if (error instanceof RunchartError) return undefined;
    throw error;
  }
}

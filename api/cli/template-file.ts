import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { Issue } from '../../machines/template/issue.ts';
import type { SavedTemplate } from '../engine.ts';
import type { WorkspaceClient } from '../http/client.ts';
import { UsageError } from './exit.ts';
import { note, oneLine, paint, type Write } from './print/terminal.ts';

export interface TemplateFile {
  path: string;
  text: string;
}

/** A template's refusal, with the file that its issues point into. */
export class TemplateFileError extends RunchartError {
  readonly file: string;

  constructor(file: string, refusal: RunchartError) {
    super(refusal.code, refusal.message, { issues: refusal.issues, cause: refusal });
    this.file = file;
  }
}

export async function readTemplateFile(path: string): Promise<TemplateFile> {
  try {
    return { path, text: new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path)) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EISDIR') {
      throw new UsageError(`${path} is a folder. Name the files in it, such as ${join(path, '*.yaml')}`);
    }
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** Saves a file's template and prints its warnings. */
export async function saveTemplateFile(workspace: WorkspaceClient, file: TemplateFile): Promise<SavedTemplate> {
  try {
    const saved = await workspace.putTemplate(file.text);
    printIssues(file.path, saved.warnings);
    return saved;
  } catch (error) {
    throw error instanceof RunchartError && error.issues?.length ? new TemplateFileError(file.path, error) : error;
  }
}

/** Prints `file:line:column: …`, which editors and terminals turn into a link. */
export function printIssues(file: string, issues: Issue[], write: Write = note): void {
  for (const { severity, code, message, line, column } of issues) {
    const place = [file, line, column].filter((part) => part !== undefined).join(':');
    write(`${oneLine(place)}: `, paint(severity === 'error' ? 'red' : 'yellow', severity), `: ${message} [${code}]`);
  }
}

import { RunchartError } from '../../../machines/errors.ts';
import { defaultLimits } from '../../../machines/limits.ts';
import { renameFields } from '../../../machines/template/fields.ts';
import type { Issue } from '../../../machines/template/issue.ts';
import { Report } from '../../../machines/template/report.ts';
import { exportedNames } from '../../../machines/template/schema.ts';
import { readSource } from '../../../machines/template/source.ts';
import { show } from '../../../machines/template/wording.ts';
import { at, isGiven } from '../../../machines/template/written.ts';
import type { SavedTemplate } from '../../engine.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { UsageError } from '../exit.ts';
import { readTemplateFile } from '../template-file.ts';
import type { Project } from './project.ts';
import { listTemplateFiles } from './template-files.ts';

/** The result of loading one file. */
export type Loading =
  | { outcome: 'saved'; file: string; template: SavedTemplate }
  | { outcome: 'refused'; file: string; issues: Issue[] }
  | { outcome: 'removed'; file: string; id: string };

/** Keeps a workspace's templates in step with the project's files. */
export class TemplateLoader {
  readonly #project: Project;
  readonly #workspace: WorkspaceClient;
  /** The stamps of the files when they were last listed, and when they were last loaded. */
  #listed: Map<string, string> | undefined;
  readonly #loaded = new Map<string, string>();
  /** The id that each file last saved. */
  readonly #ids = new Map<string, string>();
  /** The files that were refused because another has their id. */
  readonly #rivals = new Map<string, string>();
  #toldErrors = new Set<string>();

  constructor(project: Project, workspace: WorkspaceClient) {
    this.#project = project;
    this.#workspace = workspace;
  }

  /** Saves every file, then turns on the templates that `enable` names. */
  async *loadAll(): AsyncGenerator<Loading> {
    yield* this.loadChanges();
    for (const [index, id] of this.#project.enable.entries()) {
      try {
        await this.#workspace.setTemplateEnabled(id, true);
      } catch (error) {
        if (!isAboutTheTemplate(error)) throw error;
        const { file, issues = [] } = this.#project.errorAt(['enable', index], `${error.message}.`);
        yield { outcome: 'refused', file, issues };
      }
    }
  }

  /** A change counts once two calls in a row have seen it, since the first half of a file can be a valid template. */
  async *loadChanges(): AsyncGenerator<Loading> {
    const { files, errors } = await listTemplateFiles(this.#project);
    const before = this.#listed ?? files;
    this.#listed = files;

    const told = this.#toldErrors;
    this.#toldErrors = new Set(errors.map(({ message }) => message));
    for (const { message, file, issues = [] } of errors) {
      if (!told.has(message)) yield { outcome: 'refused', file, issues };
    }

    for (const file of this.#loaded.keys()) {
      if (files.has(file) || before.has(file)) continue;
      const id = this.#ids.get(file);
      this.#loaded.delete(file);
      this.#ids.delete(file);
      this.#rivals.delete(file);
      if (id !== undefined) yield { outcome: 'removed', file, id };
    }

    for (const [file, stamp] of files) {
      const wanted = this.#rivals.get(file);
      const isFreed = wanted !== undefined && this.fileOf(wanted) === undefined;
      if (before.get(file) !== stamp || (this.#loaded.get(file) === stamp && !isFreed)) continue;
      const formerId = this.#ids.get(file);
      const loading = await this.#load(file);
      this.#loaded.set(file, stamp);
      yield loading;
      if (formerId !== undefined && formerId !== this.#ids.get(file)) yield { outcome: 'removed', file, id: formerId };
    }
  }

  async #load(file: string): Promise<Loading> {
    this.#rivals.delete(file);
    try {
      const { text } = await readTemplateFile(file);
      this.#checkIdIsFree(file, text);
      const template = await this.#workspace.putTemplate(text);
      this.#ids.set(file, template.id);
      return { outcome: 'saved', file, template };
    } catch (error) {
      if (!(error instanceof UsageError || isAboutTheTemplate(error))) throw error;
      const issues = error instanceof RunchartError ? error.issues : undefined;
      return {
        outcome: 'refused',
        file,
        issues: issues ?? [{ severity: 'error', code: 'schema', message: error.message }],
      };
    }
  }

  /** Two files with one id would replace each other's template at every start. */
  #checkIdIsFree(file: string, text: string): void {
    const report = new Report();
    const source = readSource(text, { ...defaultLimits, ...this.#project.engine.limits }, report);
    const written = at(renameFields(source, exportedNames.template, report), 'id');
    const id = String(written.value);
    const other = isGiven(written) ? this.fileOf(id) : undefined;
    if (other === undefined || other === file) return;
    this.#rivals.set(file, id);
    report.stop('schema', `${other} already has the id ${show(id)}.`, written);
  }

  fileOf(id: string): string | undefined {
    return [...this.#ids].find(([, each]) => each === id)?.[0];
  }
}

/** Any other error, such as an outage, may be temporary, so the file is tried again. */
function isAboutTheTemplate(error: unknown): error is RunchartError {
  return error instanceof RunchartError && !['database-unavailable', 'engine-closed'].includes(error.code);
}

import { resolve } from 'node:path';
import { z } from 'zod';
import { catalogueOptionFields } from '../../../bodies/catalogue.ts';
import { RunchartError } from '../../../machines/errors.ts';
import { defaultLimits } from '../../../machines/limits.ts';
import { readFields } from '../../../machines/template/fields.ts';
import type { Issue } from '../../../machines/template/issue.ts';
import { Report } from '../../../machines/template/report.ts';
import { at, isGiven, type Path, type Written } from '../../../machines/template/written.ts';
import { readYaml } from '../../../machines/template/yaml.ts';
import { authSchema } from '../../http/sign-in/options.ts';
import { plainOptions } from '../../library/options.ts';
import { readTemplateFile, TemplateFileError } from '../template-file.ts';

/** A section that is not named in `Project` is an engine option, and reaches `createEngine` under its own name. */
export function sectionsFor(folder: string) {
  const path = z
    .string()
    .min(1)
    .transform((given) => resolve(folder, given));
  return z.strictObject({
    templates: z.array(path).optional().describe('Files and folders of templates.'),
    bodies: z.array(path).optional().describe('Modules whose default export maps keys to bodies.'),
    plugins: z
      .array(
        z.union([path, z.strictObject({ module: path, options: z.record(z.string(), z.unknown()).optional() })], {
          error: 'expected a path, or { module, options }',
        }),
      )
      .optional()
      .describe('Modules whose default export is a plugin, each as a path or with its options.'),
    auth: authSchema.optional().describe('Single sign-on for the console.'),
    ...plainOptions,
    home: path.optional().describe("The folder for the embedded database and the runs' files. Default: .runchart."),
    secrets: z
      .strictObject({ dir: path })
      .optional()
      .describe('{ dir } names a folder that has a file for each secret.'),
    ...catalogueOptionFields(folder),
  });
}

type Sections = Partial<z.output<ReturnType<typeof sectionsFor>>>;

/** The contents of `runchart.yaml`, with its paths made absolute. */
export interface Project {
  file: string;
  /** These are the paths of template files, and of folders that hold them. */
  templates: string[];
  /** These are the paths of the modules that export bodies. */
  bodies: string[];
  plugins: NonNullable<Sections['plugins']>;
  /** The ids of templates to turn on. */
  enable: string[];
  auth: Sections['auth'];
  engine: Omit<Sections, 'auth' | 'templates' | 'bodies' | 'plugins' | 'enable'>;
  /** The error for an entry that turns out to be wrong once it is used, with its line and column. */
  errorAt(path: Path, message: string): TemplateFileError;
}

export async function readProject(file: string): Promise<Project> {
  const { text } = await readTemplateFile(file);
  const report = new Report();
  let written: Written;
  try {
    written = readYaml(text, defaultLimits.nesting, defaultLimits, report);
  } catch (error) {
    throw error instanceof RunchartError ? refusal(file, report.issues) : error;
  }
  const sections = isGiven(written) ? readFields(sectionsFor(resolve(file, '..')), written, [], report) : {};
  if (report.count > 0) throw refusal(file, report.issues);

  const { templates = [], bodies = [], plugins = [], enable = [], auth, ...engine } = sections;
  return {
    file,
    templates,
    bodies,
    plugins,
    enable,
    auth,
    engine,
    errorAt: (path, message) =>
      refusal(file, [{ severity: 'error', code: 'schema', message, ...at(written, ...path).position }]),
  };
}

function refusal(file: string, issues: Issue[]): TemplateFileError {
  const message = `${file}: ${issues.map((issue) => issue.message).join(' ')}`;
  return new TemplateFileError(file, new RunchartError('invalid-input', message, { issues }));
}

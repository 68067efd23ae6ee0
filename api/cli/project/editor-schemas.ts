import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { editorSchemaOf, templateEditorSchema } from '../../../machines/template/editor-schema.ts';
import type { Settings } from '../settings.ts';
import { offlineOptions } from './offline.ts';
import { sectionsFor } from './project.ts';

/** Writes the schemas that editors complete from, with the project's own bodies. Gives the files' paths. */
export async function writeSchemas(settings: Settings, folder = 'schemas'): Promise<string[]> {
  const { bodies } = await offlineOptions(settings);
  const schemas = {
    [join(folder, 'runchart-template.json')]: templateEditorSchema(bodies),
    [join(folder, 'runchart-project.json')]: editorSchemaOf(sectionsFor('.')),
  };
  await mkdir(folder, { recursive: true });
  for (const [file, schema] of Object.entries(schemas)) await writeFile(file, `${JSON.stringify(schema, null, 2)}\n`);
  return Object.keys(schemas);
}

import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { print, printJson } from '../print/terminal.ts';
import { writeSchemas } from '../project/editor-schemas.ts';

export async function schemas({ json, settings }: Invocation, _: unknown, folder?: string): Promise<number> {
  const files = await writeSchemas(settings, folder);
  if (json) printJson({ files });
  else for (const file of files) print(`Wrote ${file}`);
  return ExitCode.ok;
}

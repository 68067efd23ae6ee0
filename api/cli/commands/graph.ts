import { compileChart } from '../../../machines/chart/compile.ts';
import { RunchartError } from '../../../machines/errors.ts';
import { toMermaid } from '../../../machines/mermaid.ts';
import { loadTemplate } from '../../../machines/template/load.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { print, printJson } from '../print/terminal.ts';
import { offlineOptions } from '../project/offline.ts';
import { printIssues, readTemplateFile, TemplateFileError } from '../template-file.ts';

export async function graph(
  { json, settings }: Invocation,
  { format }: { format: 'mermaid' | 'xstate' },
  file: string,
): Promise<number> {
  const [{ text }, options] = await Promise.all([readTemplateFile(file), offlineOptions(settings)]);
  try {
    const { definition, warnings } = loadTemplate(text, options);
    printIssues(file, warnings);
    if (format === 'xstate') printJson(compileChart(definition, options.bodies).config);
    else if (json) printJson(toMermaid(definition));
    else print(toMermaid(definition));
    return ExitCode.ok;
  } catch (error) {
    throw error instanceof RunchartError && error.issues ? new TemplateFileError(file, error) : error;
  }
}

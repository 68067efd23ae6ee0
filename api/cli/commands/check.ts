import { checkResultOf, checkTaskOf, tryToLoad } from '../../../machines/check/check.ts';
import { findingsOf } from '../../../machines/check/findings.ts';
import { messageOf } from '../../../machines/errors.ts';
import type { Issue } from '../../../machines/template/issue.ts';
import { inTextOrder } from '../../../machines/template/report.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { oneLine, paint, print, printJson } from '../print/terminal.ts';
import { offlineOptions } from '../project/offline.ts';
import { warnOfUnknownNames } from '../project/unknown-names.ts';
import { printIssues, readTemplateFile } from '../template-file.ts';

export async function check(
  { json, settings }: Invocation,
  { validateOnly }: { validateOnly?: boolean },
  ...files: string[]
): Promise<number> {
  const options = await offlineOptions(settings);
  function issuesOf(text: string): Issue[] {
    const loaded = tryToLoad(text, options);
    if ('ok' in loaded) return loaded.issues;
    const { ok, issues } = validateOnly
      ? { ok: true, issues: loaded.warnings }
      : checkResultOf(loaded, findingsOf(checkTaskOf(loaded, options)));
    if (!ok || !settings.project) return issues;
    return inTextOrder([...issues, ...warnOfUnknownNames(loaded, settings.project)]);
  }
  const all: (Issue & { file: string })[] = [];
  for (const file of files) {
    // One file that cannot be read is no reason to leave the others unchecked.
    const issues = await readTemplateFile(file).then(
      ({ text }) => issuesOf(text),
      (error): Issue[] => [{ severity: 'error', code: 'schema', message: messageOf(error) }],
    );
    for (const issue of issues) all.push({ file, ...issue });
    if (json) continue;
    printIssues(file, issues, print);
    if (issues.length === 0) print(`${oneLine(file)}: `, paint('green', 'ok'));
  }
  const ok = all.every(({ severity }) => severity !== 'error');
  if (json) printJson({ ok, issues: all });
  if (!ok) return ExitCode.refused;
  return all.length > 0 ? ExitCode.failed : ExitCode.ok;
}

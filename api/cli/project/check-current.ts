import { UsageError } from '../exit.ts';
import { printIssues } from '../template-file.ts';
import type { Loading } from './template-loader.ts';

/** Refuses to start if the template's file is broken, because its author does not mean to run the previous version. */
export function checkIsCurrent(id: string, loadings: Loading[]): void {
  const own = loadings.find((each) => each.outcome === 'saved' && each.template.id === id);
  const broken = loadings.find((each) => each.outcome === 'refused');
  if (own?.outcome === 'saved') printIssues(own.file, own.template.warnings);
  else if (broken) throw new UsageError(`"${id}" was not started, since ${broken.file} has an error and may define it`);
}

import type { Choice, Issue, IssueCode } from '../template/issue.ts';
import type { LoadedTemplate } from '../template/load.ts';
import { show } from '../template/wording.ts';
import type { Written } from '../template/written.ts';
import { pathInWords } from './choices.ts';
import type { Graph, StepNode } from './graph.ts';
import type { Results } from './search.ts';
import type { Question } from './walk.ts';

/** A finding is an issue that does not have its line and column yet. `place` finds them in the template's text. */
export interface Finding {
  issue: Issue;
  place: (written: LoadedTemplate['written']) => Written | undefined;
}

/** A pending check holds questions for the search, each about a graph, and turns their answers into a finding. */
export interface PendingCheck {
  questions: [Graph, Question][];
  findingFrom: (results: Results) => Finding | undefined;
}

export function warning(code: IssueCode, { id }: StepNode, message: string, path: Choice[]): Finding {
  return {
    issue: { severity: 'warning', code, message: `Step ${show(id)}: ${message}${pathInWords(path)}`, stepId: id, path },
    place: ({ steps }) => steps.get(id)?.written,
  };
}

export function allows({ config }: StepNode, code: IssueCode): boolean {
  return config.extras.allow?.includes(code) ?? false;
}

export function placed({ issue, place }: Finding, written: LoadedTemplate['written']): Issue {
  const { path, ...rest } = issue;
  return { ...rest, ...place(written)?.position, path };
}

import type { Choice, Issue, IssueCode } from '../template/issue.ts';
import type { LoadedTemplate } from '../template/load.ts';
import { show } from '../template/wording.ts';
import type { Written } from '../template/written.ts';
import { pathInWords } from './choices.ts';
import type { StepNode } from './graph.ts';
import type { Results } from './search.ts';
import type { Question } from './walk.ts';

/** A finding is an issue that does not have its line and column yet. `place` finds them in the template's text. */
export interface Finding {
  issue: Issue;
  place: (written: LoadedTemplate['written']) => Written | undefined;
}

/** A pending check is a question for the search, with a function that turns the answer into a finding. */
export interface PendingCheck {
  question: Question;
  findingFrom: (results: Results) => Finding | undefined;
}

export function warning(code: IssueCode, { id }: StepNode, message: string, path: Choice[]): Finding {
  return {
    issue: { severity: 'warning', code, message: `Step ${show(id)}: ${message}${pathInWords(path)}`, stepId: id, path },
    place: ({ steps }) => steps.get(id)?.written,
  };
}

/** Makes a check that reports a finding if the search finds a path for the question. */
export function reportIfPossible(question: Question, report: (path: Choice[]) => Finding): PendingCheck {
  return {
    question,
    findingFrom: ({ paths }) => {
      const path = paths.get(question);
      return path && report(path);
    },
  };
}

export function allows({ config }: StepNode, code: IssueCode): boolean {
  return config.extras.allow?.includes(code) ?? false;
}

export function placed({ issue, place }: Finding, written: LoadedTemplate['written']): Issue {
  const { path, ...rest } = issue;
  return { ...rest, ...place(written)?.position, path };
}

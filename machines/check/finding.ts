import { placeholdersIn } from '../placeholders.ts';
import type { Choice, Issue, IssueCode } from '../template/issue.ts';
import type { LoadedTemplate } from '../template/load.ts';
import { show } from '../template/wording.ts';
import { at, itemsOf, membersOf, type Written } from '../template/written.ts';
import { pathInWords } from './choices.ts';
import type { Graph, StepNode } from './graph.ts';
import type { Need } from './needs.ts';
import type { Results } from './search.ts';
import type { Question } from './walk.ts';

/** A finding is an issue that does not have its line and column yet. `place` says where to find them. */
export interface Finding {
  issue: Issue;
  place: Place;
}

/** A place is a part of the template's top level, or a step, or the text in a step that names a key. */
type Place = { path: (string | number)[] } | { stepId: string; need?: Need; isBlock?: boolean };

/** A pending check holds questions for the search, each about a graph, and turns their answers into a finding. */
export interface PendingCheck {
  questions: [Graph, Question][];
  findingFrom: (results: Results) => Finding | undefined;
}

export function warning(code: IssueCode, { id }: StepNode, message: string, path: Choice[]): Finding {
  return {
    issue: { severity: 'warning', code, message: `Step ${show(id)}: ${message}${pathInWords(path)}`, stepId: id, path },
    place: { stepId: id },
  };
}

export function allows({ config }: StepNode, code: IssueCode): boolean {
  return config.extras.allow?.includes(code) ?? false;
}

export function placed({ issue, place }: Finding, written: LoadedTemplate['written']): Issue {
  const { path, ...rest } = issue;
  return { ...rest, ...textAt(place, written)?.position, path };
}

function textAt(place: Place, { template, steps }: LoadedTemplate['written']): Written | undefined {
  if ('path' in place) return at(template, ...place.path);
  const { stepId, need, isBlock } = place;
  const step = steps.get(stepId);
  const mention = need && (mentionOf(need, step?.config) ?? (isBlock ? mentionOf(need, step?.written) : undefined));
  return mention ?? step?.written;
}

/** Finds the text in a step's config that names the key. */
function mentionOf(need: Need, written: Written | undefined): Written | undefined {
  if (!written) return undefined;
  const { value } = written;
  const { key, expression } = need;
  if (typeof value === 'string') {
    if (expression) return value === expression.text ? written : undefined;
    return value === key || placeholdersIn(value).some((placeholder) => placeholder.key === key) ? written : undefined;
  }
  const parts = [...itemsOf(written), ...membersOf(written).map(([, member]) => member)];
  return parts.map((part) => mentionOf(need, part)).find(Boolean);
}

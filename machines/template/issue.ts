export type IssueCode =
  | 'schema'
  | 'duplicate-step'
  | 'unknown-step'
  | 'cycle'
  | 'bad-route'
  | 'bad-trigger'
  | 'unsafe-placeholder'
  | 'literal-placeholder'
  | 'ignored-shebang'
  | 'ignored-failure'
  | 'no-break-space'
  | 'ignored-rejection'
  | 'limit'
  | 'unknown-body'
  | 'unknown-event'
  | 'unknown-extra'
  | 'other-machine'
  | 'write-race'
  | 'shadowed-case'
  | 'loose-match'
  | 'dead-step'
  | 'no-terminal'
  | 'missing-key'
  | 'empty-join'
  | 'rule-broken'
  | 'unproved';

/** A choice is one thing that happens on the path to a finding. A step that no choice names simply completes. */
export interface Choice {
  /**
   * `trigger` means that the run enters at this step. `route` means that the router chooses `route`, or a route that
   * leads nowhere if that field is absent. `fails` means that the step fails. `runs` and
   * `skipped` say what its `runWhen` or `if` decides, and a missing body also gives `skipped`. `unfinished` means that the step
   * is still open. `forked` means that the run ends here, and that a fork of it goes on. `empty` means that
   * the `each` has no items, and `ends` that the step ends its block, item or round early. `again` means that the step
   * runs once more: in another item, round or attempt, or in a retry of the run.
   */
  type: 'trigger' | 'route' | 'fails' | 'runs' | 'skipped' | 'unfinished' | 'forked' | 'empty' | 'ends' | 'again';
  stepId: string;
  route?: string;
  /** This describes the choice in words. */
  text: string;
}

/** An issue is one problem with a template. A template with an error is refused, and one with only warnings loads. */
export interface Issue {
  severity: 'error' | 'warning';
  code: IssueCode;
  message: string;
  stepId?: string;
  /** Lines and columns count from 1. They are present only if the template was given as text. */
  line?: number;
  column?: number;
  /** A finding of `check` has the shortest list of choices that leads to it. */
  path?: Choice[];
}

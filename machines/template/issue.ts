export type IssueCode =
  | 'schema'
  | 'duplicate-step'
  | 'unknown-step'
  | 'cycle'
  | 'bad-route'
  | 'bad-trigger'
  | 'unsafe-placeholder'
  | 'limit'
  | 'unknown-body'
  | 'unknown-event'
  | 'unknown-extra'
  | 'write-race'
  | 'shadowed-case'
  | 'dead-step'
  | 'no-terminal'
  | 'missing-key'
  | 'empty-join'
  | 'rule-broken'
  | 'unproved';

/** One thing that happens on the way to a finding. A step that no choice names completes. */
export interface Choice {
  /**
   * `trigger`: the run enters at this step. `route`: the router chooses `route`, or without it one that leads nowhere.
   * `fails`: under `continueOnFail`. `runs`, `skipped`: by its `runWhen`, or for want of a body.
   * `unfinished`: it is still open. `forked`: the run ends here, and a fork of it goes on.
   */
  type: 'trigger' | 'route' | 'fails' | 'runs' | 'skipped' | 'unfinished' | 'forked';
  stepId: string;
  route?: string;
  /** The same in words. */
  text: string;
}

/** One problem with a template. An error refuses it; a warning is shown and it loads. */
export interface Issue {
  severity: 'error' | 'warning';
  code: IssueCode;
  message: string;
  stepId?: string;
  /** Counted from 1, where the template came as text. */
  line?: number;
  column?: number;
  /** On a finding of `check`: the shortest list of choices that leads to it. */
  path?: Choice[];
}

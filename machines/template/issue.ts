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
  | 'shadowed-case';

/** One problem with a template. An error refuses it; a warning is shown and it loads. */
export interface Issue {
  severity: 'error' | 'warning';
  code: IssueCode;
  message: string;
  stepId?: string;
  /** Counted from 1, where the template came as text. */
  line?: number;
  column?: number;
}

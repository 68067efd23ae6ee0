import type { Issue } from '../../../machines/template/issue.ts';

interface Problem {
  code: string;
  detail: string;
  issues?: Issue[];
}

/** A failed request, with a message that can be shown to the user. */
export class Refusal extends Error {
  /**
   * This is the API's code, or one of the console's own. `unreachable` and `too-many-requests` pass by themselves.
   * `no-reply` means that a change was sent, and that it is not known whether the server made it.
   */
  readonly code: string;
  readonly issues: Issue[];

  constructor({ code, detail, issues = [] }: Problem) {
    super(detail);
    this.code = code;
    this.issues = issues;
  }
}

export function hasCode(error: unknown, ...codes: string[]): error is Refusal {
  return error instanceof Refusal && codes.includes(error.code);
}

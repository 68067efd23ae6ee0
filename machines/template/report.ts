import { RunchartError, shorten } from '../errors.ts';
import type { Issue, IssueCode } from './issue.ts';
import { show } from './wording.ts';
import type { Position } from './written.ts';

type Place = { position?: Position };

const maxInMessage = 50;
const maxIssues = 10_000;
const maxIssueLength = 4000;

/** Collects a template's problems, so that all of them can be reported at once. */
export class Report {
  readonly #issues: Issue[];
  readonly #subject: string;
  readonly #stepId: string | undefined;

  constructor(issues: Issue[] = [], subject = '', stepId?: string) {
    this.#issues = issues;
    this.#subject = subject;
    this.#stepId = stepId;
  }

  /** Returns a view of this report whose messages start by naming a part of the template. */
  about(subject: string): Report {
    return new Report(this.#issues, `${subject}: `);
  }

  aboutStep(stepId: string): Report {
    return new Report(this.#issues, `Step ${show(stepId)}: `, stepId);
  }

  error(code: IssueCode, message: string, place?: Place): void {
    this.add('error', code, message, place);
  }

  warn(code: IssueCode, message: string, place?: Place): void {
    this.add('warning', code, message, place);
  }

  add(severity: Issue['severity'], code: IssueCode, message: string, place?: Place): void {
    this.#issues.push({
      severity,
      code,
      message: shorten(this.#subject + message, maxIssueLength),
      ...(this.#stepId !== undefined && { stepId: this.#stepId }),
      ...place?.position,
    });
    if (severity === 'error' && this.count >= maxIssues) {
      const message = `Reading stopped at the limit of ${maxIssues} problems.`;
      throw refusal([...this.issues, { severity, code: 'limit', message }]);
    }
  }

  get count(): number {
    return this.#issues.length;
  }

  /** Returns the issues in the order of the text. */
  get issues(): Issue[] {
    return inTextOrder(this.#issues);
  }

  /** Reports an error after which nothing more can be read, and throws. */
  stop(code: IssueCode, message: string, place?: Place): never {
    this.error(code, message, place);
    throw refusal(this.issues);
  }
}

export function inTextOrder(issues: readonly Issue[]): Issue[] {
  return issues.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0));
}

export function refusal(issues: Issue[]): RunchartError {
  const errors = issues.filter(({ severity }) => severity === 'error');
  const lines = errors
    .slice(0, maxInMessage)
    .map(({ line, column, message }) => (line === undefined ? message : `line ${line}, column ${column}: ${message}`));
  if (errors.length > maxInMessage) lines.push(`and ${errors.length - maxInMessage} more`);
  const heading = `The template has ${errors.length === 1 ? 'an error' : `${errors.length} errors`}:`;
  return new RunchartError('invalid-template', [heading, ...lines].join('\n  '), { issues });
}

// What a gate shows its approver. It is captured when the gate opens, and stored with the wait.

import type { Artifact } from './artifact.ts';

export interface ChangedFile {
  path: string;
  change: 'added' | 'modified' | 'deleted';
  /** This is the file's part of a unified diff, without the lines that only name the file. */
  patch: string;
  /** The patch is cut short or left out, because the file is binary or the diff is too long. */
  isCut: boolean;
}

export type Shown =
  | { type: 'markdown'; text: string; isCut: boolean }
  /** `base` is the commit that the checkout began at. `unlisted` counts the changed files that `files` has no room for. */
  | { type: 'diff'; base: string; files: ChangedFile[]; unlisted: number }
  /** The file is at `GET /v1/runs/{runId}/artifacts/{id}`. */
  | ({ type: 'artifact'; runId: string } & Artifact);

/** Says what a line of a patch is, for choosing its colour. */
export function kindOfLine(line: string): 'added' | 'removed' | 'context' | 'heading' {
  if (line.startsWith('+')) return 'added';
  if (line.startsWith('-')) return 'removed';
  return line.startsWith(' ') || line === '' ? 'context' : 'heading';
}

export function describeDiff({ base, files, unlisted }: Extract<Shown, { type: 'diff' }>): string {
  const count = files.length + unlisted;
  const summary = `${count || 'No'} ${count === 1 ? 'file has' : 'files have'} changed since ${base.slice(0, 12)}`;
  return unlisted > 0 ? `${summary}. Only the first ${files.length} are listed` : summary;
}

/** An approver must be told when they have not seen everything. */
export function describeCut({ patch }: ChangedFile): string {
  return patch === '' ? 'Not shown: it is binary, or the diff is too long.' : 'The rest of this file is not shown.';
}

export type ShownDiff = Extract<Shown, { type: 'diff' }>;

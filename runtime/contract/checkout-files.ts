// A run's checkouts lie in `<home>/checkouts/<runId>/`. Beside each worktree is a file that describes it. The spaces
// plugin makes and removes them, and the runtime reads them to place steps and to prepare a retry or a fork.
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';

export interface CheckoutRecord {
  workspace: string;
  stepId: string;
  /** This is the folder of the repository that the worktree belongs to, and `url` is what that was cloned from. */
  source: string;
  url: string | null;
  submodules: boolean;
  /** The worktree began at this commit. */
  commit: string;
  /** A worktree is `superseded` once another checkout has taken its branch. No step may then work in it. */
  state: 'incomplete' | 'ready' | 'superseded';
}

/** Symbolic links are resolved in this path, because git records real paths. */
export function checkoutsFolder(home: string, runId = ''): string {
  return join(realpathSync(home), 'checkouts', runId);
}

/** Returns the name of a checkout's folder, such as `code`, `code.2` or `code.round3`. Waiting runs depend on it. */
export function checkoutName([stepId = '', ...places]: readonly string[]): string {
  // Any other id gets a hash, because it may hold a slash, or differ from another only in a case that the disk ignores.
  const hash = createHash('sha256').update(stepId).digest('hex').slice(0, 8);
  const base = /^[a-z\d_][a-z\d_-]{0,59}$/.test(stepId) ? stepId : `${stepId.replace(/\W/g, '_').slice(0, 40)}+${hash}`;
  return [base, ...places].join('.');
}

export function readCheckout(folder: string): CheckoutRecord | undefined {
  return existsSync(`${folder}.json`) ? JSON.parse(readFileSync(`${folder}.json`, 'utf8')) : undefined;
}

export function writeCheckout(folder: string, record: CheckoutRecord): void {
  writeWhole(`${folder}.json`, JSON.stringify(record));
}

/** Returns the checkouts in a run's folder, by their paths. */
export function listCheckouts(runFolder: string): Map<string, CheckoutRecord> {
  const names = existsSync(runFolder) ? readdirSync(runFolder).filter((name) => name.endsWith('.json')) : [];
  const folders = names.map((name) => join(runFolder, name.slice(0, -'.json'.length)));
  return new Map(
    folders.flatMap((folder) => {
      const record = readCheckout(folder);
      return record ? [[folder, record] as const] : [];
    }),
  );
}

export function isUsableCheckout(folder: string): boolean {
  const record = readCheckout(folder);
  return record?.state === 'ready' && existsSync(join(folder, '.git')) && existsSync(record.source);
}

/** Makes the step that owns this folder check out `commit`, whatever its `ref` means by then. Undefined removes the pin. */
export function pinCheckout(folder: string, commit: string | undefined): void {
  if (commit === undefined) rmSync(`${folder}.commit`, { force: true });
  else writeWhole(`${folder}.commit`, commit);
}

export function pinnedCommit(folder: string): string | undefined {
  return existsSync(`${folder}.commit`) ? readFileSync(`${folder}.commit`, 'utf8') : undefined;
}

/** The file gets its name only once it is complete, so that no reader sees a part of it. */
function writeWhole(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.partial`, text, { flush: true });
  renameSync(`${file}.partial`, file);
}

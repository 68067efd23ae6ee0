import type { Git } from './git.ts';

/** Lists what a remote has at one moment. */
export interface RemoteRefs {
  /** Maps each full ref name, and `HEAD`, to its object id. */
  refs: Map<string, string>;
  defaultBranch: string | undefined;
}

/** Asks a remote, given by name or by address, for all its refs. */
export async function listRemote(git: Git, remote: string): Promise<RemoteRefs> {
  const listed = await git.run('ls-remote', '--symref', '--', remote);
  const lines = listed.split('\n').map((line) => /^([0-9a-f]+)\t([^^]+)$/.exec(line));
  return {
    refs: new Map(lines.filter((line) => line !== null).map(([, id = '', ref = '']) => [ref, id])),
    defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1],
  };
}

/** Fetches objects by id or by ref name. No ref is made or moved. */
export async function fetchObjects(git: Git, remote: string, wanted: string[]): Promise<void> {
  const onlyObjects = ['--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
  await git.run('fetch', '--quiet', '--no-prune', '--refmap=', ...onlyObjects, '--', remote, ...wanted);
}

/** Returns the `owner/name` at the end of a hosted repository's address. */
export function fullNameFromUrl(url: string): string | undefined {
  return /^(?:(?:https?|ssh|git):\/\/[^/]+\/|[^/:]+:)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url)?.[1];
}

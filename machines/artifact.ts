/** An artifact is a file that a step has stored. */
export interface Artifact {
  /** The id names the artifact within its run, as in `GET /v1/runs/{id}/artifacts/{artifactId}`. */
  id: string;
  stepId: string;
  /** Inside a loop, this is the step in its item or round, such as `test[2]`. Elsewhere it is the step's id. */
  address: string;
  /** The path is relative to the step's folder, with `/` between its parts. */
  path: string;
  bytes: number;
  sha256: string;
  /** These are the file's permission bits, such as `0o755`. */
  mode: number;
}

export type ArtifactFile = Pick<Artifact, 'path' | 'bytes' | 'sha256' | 'mode'>;

/** An upload is all the files that one attempt of a step has stored. */
export interface Upload {
  id: string;
  stepId: string;
  /** These are the positions of the items and the numbers of the rounds that the step lies in, the outermost first. */
  indices: readonly number[];
  /** A later round of a `repeat` has begun, so the upload is still listed and is no longer restored. */
  isEarlierRound?: true;
}

export function addressOfUpload({ stepId, indices }: Upload): string {
  return stepId + indices.map((index) => `[${index}]`).join('');
}

const maxPathBytes = 1024;

/** Says why a text cannot be the path of an artifact, or returns undefined if it can. */
export function pathProblem(path: string): string | undefined {
  const parts = path.split('/');
  if (parts.some((part) => ['', '.', '..'].includes(part))) return 'is not a plain path inside the folder';
  // Git executes the hooks and obeys the settings that it finds there, outside any sandbox.
  if (parts.some(isGitFolder)) return 'lies in a .git folder';
  if (path.includes('\0') || /\p{Cs}/u.test(path)) return 'has a character that no file name can have';
  return new TextEncoder().encode(path).length > maxPathBytes ? `is longer than ${maxPathBytes} bytes` : undefined;
}

export function isGitFolder(name: string): boolean {
  return name.toLowerCase() === '.git';
}

/** Describes two artifacts that cannot share a folder, since one would overwrite the other, if there are any. */
export function clashOf(artifacts: readonly Artifact[]): string | undefined {
  const byPath = new Map<string, Artifact>();
  for (const artifact of artifacts) {
    const { path, sha256, mode, address } = artifact;
    const other = byPath.get(path) ?? artifact;
    if (other.sha256 !== sha256 || (other.mode & 0o100) !== (mode & 0o100)) {
      return `"${other.address}" and "${address}" stored different files at ${JSON.stringify(path)}`;
    }
    byPath.set(path, other);
  }
  return undefined;
}

// Whoever can change a project's files decides what its engine runs, so no sandbox may write them.
import { resolve } from 'node:path';
import { realPathOf } from './paths.ts';

/** Only the command line reads projects. It reaches an engine's steps through the home that they both know. */
const filesByHome = new Map<string, readonly string[]>();

/** Names the project file, templates and modules of the engine that has this home. */
export function setProjectFiles(home: string, paths: readonly string[]): void {
  filesByHome.set(resolve(home), paths);
}

export function projectFilesOf(home: string): string[] {
  return (filesByHome.get(home) ?? []).flatMap((path) => realPathOf(path) ?? []);
}

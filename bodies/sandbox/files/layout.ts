// Puts together the file system of one sandbox.
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import {
  absolutePath,
  isWithin,
  lstatOf,
  pathAndParents,
  realPathOf,
  resolveShownPath,
} from '../../../runtime/contract/paths.ts';
import { projectFilesOf } from '../../../runtime/contract/project-files.ts';
import type { Command } from '../../shell/process/start-process.ts';
import { gitMounts } from '../git/mounts.ts';
import { type GitSurvey, surveyGit } from '../git/survey.ts';
import type { Sandbox } from '../policy.ts';
import { isShown, type Mount, mountAt, mountWithAlias } from './mounts.ts';
import { pathMounts, programMounts } from './programs.ts';
import { systemMounts } from './system.ts';

export interface Layout {
  /** This is the real path of the working folder. */
  folder: string;
  mounts: Mount[];
  git: GitSurvey;
}

export async function layOut(
  sandbox: Sandbox,
  command: Command,
  engineHome: string,
  secretsDir?: string,
): Promise<Layout> {
  const home = realPathOf(engineHome) ?? engineHome;
  const secrets = secretsDir && realPathOf(secretsDir);
  const userHome = realPathOf(homedir()) ?? homedir();
  const folder = resolveShownPath(command.cwd, engineHome);
  if (!lstatOf(folder)?.isDirectory()) throw new Error(`there is no folder ${command.cwd}`);
  if (isWithin(userHome, folder) || folder === home) {
    throw new Error(`the working folder ${folder} would show a home that a sandbox must hide. Set cwd to another`);
  }
  if (secrets && isWithin(folder, secrets)) throw new Error(`the working folder ${folder} is in the folder of secrets`);
  const granted = (['read', 'write'] as const).flatMap((type) =>
    (sandbox[type] ?? [])
      .map(absolutePath)
      .flatMap((path) => mountWithAlias(type, path, resolveShownPath(path, engineHome))),
  );
  const git = await surveyGit(folder, { home, userHome });
  const type = sandbox.isReadOnly ? 'read' : 'write';
  const own = [...granted, ...mountWithAlias(type, command.cwd, folder), ...gitMounts(git, type)];

  const isAllowed = ({ path }: Mount): boolean => !isWithin(userHome, path) && !isShown(path, own);
  const programs = [
    ...pathMounts(sandbox.programPath ?? command.env.PATH).filter(({ path }) => !isWithin(path, home)),
    // An argument may be the script that an interpreter runs, or a file of settings.
    ...[process.execPath, command.program, ...command.args].filter((word) => isAbsolute(word)).flatMap(programMounts),
  ].filter(isAllowed);
  // A container image may keep its project or its user's home in a place such as /usr/src/app.
  const inSystem = [userHome, process.cwd()].filter((path) => /^\/usr\/(local\/)?(src|app|home)\b/.test(path));
  const mounts = [...systemMounts(), ...inSystem.map((path): Mount => ({ type: 'hide', path })), ...programs, ...own];
  return { folder, git, mounts: [...mounts, ...engineMounts(engineHome, secrets, { folder, git, mounts }, granted)] };
}

/** Keeps the engine's home, secrets and project out of reach where a mount holds them, unless a grant names them itself. */
function engineMounts(
  writtenHome: string,
  secrets: string | undefined,
  { folder, git, mounts }: Layout,
  granted: Mount[],
): Mount[] {
  const home = realPathOf(writtenHome) ?? writtenHome;
  const projectFiles = projectFilesOf(writtenHome).filter((path) => !isWithin(folder, path));
  // Git would take a hidden file for a deleted one, and `git commit -a` would record that.
  const isInCheckout = (path: string): boolean =>
    isWithin(path, git.top) && git.gitFolders.some((each) => each.path === join(git.top, '.git') || each.common);
  return [home, ...(secrets ? [secrets] : []), ...projectFiles]
    .filter((path) => isShown(path, mounts) && !granted.some((grant) => grant.path === path))
    .flatMap((path): Mount[] => {
      // A mount point cannot be renamed, so no step can put a folder of its own in the place of these.
      const parents = pathAndParents(path)
        .slice(1)
        .filter((parent) => isShown(parent, mounts) && mountAt(parent, mounts)?.type === 'write');
      const type = path !== home && path !== secrets && isInCheckout(path) ? 'read' : 'hide';
      return [...parents.map((parent): Mount => ({ type: 'write', path: parent })), { type, path }];
    });
}

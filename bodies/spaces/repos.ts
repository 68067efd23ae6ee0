import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { findRepo, listRepos, type RepoRow, saveRepo } from '../../db/repos.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { JsonObject } from '../../machines/json.ts';
import { didYouMean, show } from '../../machines/template/wording.ts';
import type { PluginHost } from '../../runtime/contract/plugin.ts';
import { fullName } from '../github/pull-request.ts';
import type { Folders } from './folders.ts';
import { ensureClone } from './git/clone.ts';
import { Git, GitError } from './git/git.ts';
import { fullNameIn } from './git/remote.ts';
import { checkRepository } from './git/repository.ts';

/** It names a folder, and stands before the `@` of `id@branch`. */
export const repoId = z
  .string()
  .regex(/^\w[\w.-]{0,99}$/, 'Expected up to 100 letters, digits, "_", "." and "-", and not "." or "-" first');

const line = z.string().regex(/^[^\p{Cc}\p{Cs}]+$/u, 'Expected one line of text');
const credential = /^(https?:\/\/[^/]*|\w+:\/\/[^/]*:[^/]*)@/i;

export const repoFields = z.strictObject({
  id: repoId,
  path: line.nullish().describe('A repository on this host'),
  url: line
    .refine(
      (url) => !credential.test(url),
      'Leave the credential out: set GITHUB_TOKEN, or use a git credential helper',
    )
    .nullish()
    .describe('A repository to clone'),
  fullName: fullName.nullish().describe('Its owner/name on GitHub. Default: as in its address'),
});

export const repoSchema = repoFields.refine(({ path, url }) => !path !== !url, 'Expected either a path or a url');

/** The repositories that a workspace knows. */
export class Repos {
  readonly #host: PluginHost;
  readonly #folders: Folders;
  readonly #closing: AbortSignal;

  constructor(host: PluginHost, folders: Folders, closing: AbortSignal) {
    this.#host = host;
    this.#folders = folders;
    this.#closing = closing;
  }

  /** By id or by `owner/name`. */
  async require(workspace: string, name: string): Promise<RepoRow> {
    const { orm } = this.#host.database;
    const repo = line.safeParse(name).success && (await findRepo(orm, workspace, name));
    if (repo) return repo;
    const known = (await listRepos(orm, workspace)).flatMap(({ id, fullName }) => [id, fullName ?? id]);
    const advice = didYouMean(name, known) || ' Add it under "repos" in runchart.yaml, or with PUT /v1/repos/{id}.';
    throw new RunchartError('not-found', `There is no repository ${show(name)}.${advice}`);
  }

  /** Checks a path, or clones an address. `RepoAdded` is published for a new id. */
  async put(workspace: string, given: z.infer<typeof repoSchema>): Promise<RepoRow> {
    const { id, path, url = null, fullName = null } = given;
    const repo = { workspace, id, path: path ? resolve(path) : null, url, fullName };
    // A project's repositories are put at every start, which should not have to run git.
    const stored = await findRepo(this.#host.database.orm, workspace, id);
    if (stored && isDeepStrictEqual(stored, { ...repo, fullName: fullName ?? stored.fullName })) return stored;

    const git = new Git(this.#folders.ofRepo(repo), this.#closing);
    // Until the clone has its record, a cleanup would take it for a stray.
    return this.#folders.lock(git.folder, this.#closing, async () => {
      const address = await this.#reach(git, repo);
      repo.fullName ??= fullNameIn(address ?? '') ?? null;
      await this.#host.transaction(workspace, async ({ orm, publish }) => {
        if (await saveRepo(orm, repo)) await publish({ type: 'RepoAdded', data: this.#keysOf(repo) });
      });
      return repo;
    });
  }

  /** What an input of the type `repo` adds to a run's input. */
  async asInput(workspace: string, name: string): Promise<JsonObject> {
    return this.#keysOf(await this.require(workspace, name));
  }

  #keysOf(repo: RepoRow): JsonObject {
    const [owner = '', name = repo.id] = repo.fullName?.split('/') ?? [];
    return {
      repo_id: repo.id,
      repo_local_path: this.#folders.ofRepo(repo),
      repo_full_name: repo.fullName ?? '',
      repo_owner: owner,
      repo_name: name,
    };
  }

  /** Gives the address that the repository comes from, if any. */
  async #reach(git: Git, { id, url }: RepoRow): Promise<string | undefined> {
    try {
      if (url) return await ensureClone(git, url).then(() => url);
      await checkRepository(git);
      return await git.ask('config', 'remote.origin.url');
    } catch (cause) {
      if (!(cause instanceof GitError)) throw cause;
      throw new RunchartError('invalid-input', `The repository "${id}" cannot be used. ${cause.message}`, { cause });
    }
  }
}

import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { findRepo, listRepos, type RepoRow, saveRepo } from '../../db/repos.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { JsonObject } from '../../machines/json.ts';
import { didYouMean, show } from '../../machines/template/wording.ts';
import type { PluginHost } from '../../runtime/contract/plugin.ts';
import { fullName } from '../github-client/pull-request.ts';
import type { Folders } from './folders.ts';
import { ensureClone } from './git/clone.ts';
import { Git, GitError } from './git/git.ts';
import { fullNameFromUrl } from './git/remote.ts';
import { checkRepository } from './git/repository.ts';

/** A repository's id is used as a folder's name, and before the `@` of `id@ref`. */
export const repoId = z
  .string()
  .regex(/^\w[\w.-]{0,99}$/, 'Expected up to 100 letters, digits, "_", "." and "-", and not "." or "-" first');

const line = z
  .string()
  .max(4096, { abort: true })
  .regex(/^[^\p{Cc}\p{Cs}]+$/u, 'Expected one line of text');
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

/** Registers and finds the repositories of each workspace. */
export class Repos {
  readonly #host: PluginHost;
  readonly #folders: Folders;
  readonly #closing: AbortSignal;

  constructor(host: PluginHost, folders: Folders, closing: AbortSignal) {
    this.#host = host;
    this.#folders = folders;
    this.#closing = closing;
  }

  /** Finds a repository by its id or its `owner/name`, or throws `not-found`. */
  async require(workspace: string, name: string): Promise<RepoRow> {
    const { orm } = this.#host.database;
    const repo = line.safeParse(name).success && (await findRepo(orm, workspace, name));
    if (repo) return repo;
    const known = (await listRepos(orm, workspace)).flatMap(({ id, fullName }) => [id, fullName ?? id]);
    const advice = didYouMean(name, known) || ' Add it under "repos" in runchart.yaml, or with PUT /v1/repos/{id}.';
    throw new RunchartError('not-found', `There is no repository ${show(name)}.${advice}`);
  }

  /** Registers a repository, after checking its path or cloning its address. `RepoAdded` is published for a new id. */
  async put(workspace: string, given: z.infer<typeof repoSchema>): Promise<RepoRow> {
    const { id, path, url = null, fullName = null } = given;
    const repo = { workspace, id, path: path ? resolve(path) : null, url, fullName };
    // A project's repositories are registered again at every start, so an unchanged one must not run git.
    const stored = await findRepo(this.#host.database.orm, workspace, id);
    if (stored && isDeepStrictEqual(stored, { ...repo, fullName: fullName ?? stored.fullName })) return stored;

    const git = new Git(this.#folders.ofRepo(repo), this.#closing, this.#host.secret);
    // The lock is held until the record is saved, because cleanup removes a clone that has none.
    return this.#folders.lock(git.folder, this.#closing, async () => {
      const address = await this.#checkOrClone(git, repo);
      repo.fullName ??= fullNameFromUrl(address ?? '') ?? null;
      await this.#host.transaction(workspace, async ({ orm, publish }) => {
        if (await saveRepo(orm, repo)) await publish({ type: 'RepoAdded', data: this.#inputKeys(repo) });
      });
      return repo;
    });
  }

  /** Returns the keys that an input of the type `repo` adds to a run's input. */
  async asInput(workspace: string, name: string): Promise<JsonObject> {
    return this.#inputKeys(await this.require(workspace, name));
  }

  #inputKeys(repo: RepoRow): JsonObject {
    const [owner = '', name = repo.id] = repo.fullName?.split('/') ?? [];
    return {
      repo_id: repo.id,
      repo_local_path: this.#folders.ofRepo(repo),
      repo_full_name: repo.fullName ?? '',
      repo_owner: owner,
      repo_name: name,
    };
  }

  /** Makes sure that the repository can be used, and returns the address that it comes from, if any. */
  async #checkOrClone(git: Git, { id, url }: RepoRow): Promise<string | undefined> {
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

import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { RunchartError } from '../../../machines/errors.ts';
import type { BodyContext } from '../../../runtime/contract/body-context.ts';
import {
  type CheckoutRecord,
  checkoutsFolder,
  listCheckouts,
  pinnedCommit,
  readCheckout,
  writeCheckout,
} from '../../../runtime/contract/checkout-files.ts';
import type { Folders } from '../folders.ts';
import { checkBranchName } from '../git/branch-names.ts';
import { copyWorktree } from '../git/copy-worktree.ts';
import { Git, type Reporter } from '../git/git.ts';
import { openRepository } from '../git/repository.ts';
import { addWorktree, forgetWorktree, saveWorktreeCommits } from '../git/worktree.ts';
import { worktreeOnBranch } from '../git/worktree-records.ts';
import type { CheckoutHost } from './host.ts';
import { type CheckoutRequest, mayFetchSubmodules, prepareCommit } from './target.ts';

/** Makes, copies and removes the worktrees of `checkout` steps. */
export class RunCheckouts {
  readonly #host: CheckoutHost;
  readonly #folders: Folders;
  readonly #closing: AbortSignal;
  /** Outside a step there is no run to warn, so the engine's log is told. */
  readonly #logReporter: Reporter;

  constructor(host: CheckoutHost, folders: Folders, closing: AbortSignal) {
    this.#host = host;
    this.#folders = folders;
    this.#closing = closing;
    this.#logReporter = { log: (text) => host.logger.debug(text), warn: (text) => host.logger.warn(text) };
  }

  /** Makes a clean worktree in `folder`, in place of any that an earlier attempt left. It returns the commit. */
  async make(ctx: BodyContext, folder: string, request: CheckoutRequest): Promise<string> {
    const { repo, branch } = request;
    const git = new Git(this.#folders.ofRepo(repo), ctx.signal, ctx.engineSecret);
    if (branch !== undefined) await checkBranchName(git.in(ctx.home), branch);
    await this.remove(folder, ctx.signal, ctx);

    return this.#folders.lock(git.folder, ctx.signal, async () => {
      const repository = await openRepository(git, repo.url, ctx);
      // Git still knows a worktree whose folder someone deleted together with its record.
      await this.#discard(git, folder, ctx);
      if (branch !== undefined) await this.#freeBranch(git, branch, { folder, workspace: ctx.workspaceId }, ctx);
      const pinned = pinnedCommit(folder);
      const commit = await prepareCommit(repository, { ...request, ref: pinned ?? request.ref }, ctx);
      const submodules = request.submodules ?? (await mayFetchSubmodules(repository, commit, ctx));
      const record = {
        workspace: ctx.workspaceId,
        stepId: ctx.stepId,
        source: git.folder,
        url: repo.url,
        submodules,
        commit,
      };
      writeCheckout(folder, { ...record, state: 'incomplete' });
      await addWorktree(repository, { folder, commit, branch, submodules }, ctx);
      writeCheckout(folder, { ...record, state: 'ready' });
      const again = pinned ? ' again, because its worktree was gone' : '';
      ctx.log(`Checked out ${repo.id} at ${commit}${branch ? `, on the branch ${branch}` : ''}${again}`);
      return commit;
    });
  }

  /** Gives a fork its own worktree, with the original's commit, branch, index and files. */
  async copy(from: string, to: string): Promise<void> {
    const gone = new RunchartError('conflict', `The checkout ${from} was removed while it was forked. Fork again`);
    const record = readCheckout(from);
    if (!record) throw gone;
    const git = new Git(record.source, this.#closing, this.#host.secret);
    await this.#folders.lock(git.folder, this.#closing, async () => {
      if (!existsSync(from)) throw gone;
      const branch = (await git.in(from).ask('branch', '--show-current')) || undefined;
      if (branch) await this.#requireFree(from, branch, { folder: to, workspace: record.workspace });
      writeCheckout(to, { ...record, state: 'incomplete' });
      const repository = { git, isClone: record.url !== null };
      await copyWorktree(repository, { from, to, submodules: record.submodules }, this.#logReporter);
      if (branch) {
        await this.#supersede(git, from, this.#logReporter);
        await git.in(to).run('symbolic-ref', 'HEAD', `refs/heads/${branch}`);
      }
      writeCheckout(to, { ...record, state: 'ready' });
    });
  }

  /** Removes the worktree in `folder`, if there is one. Commits that only it holds are saved on a branch first. */
  async remove(folder: string, signal = this.#closing, reporter = this.#logReporter): Promise<void> {
    const record = readCheckout(folder);
    if (!record) return;
    if (!existsSync(record.source)) return this.#folders.remove(folder);
    await this.#folders.lock(record.source, signal, () =>
      this.#discard(new Git(record.source, signal, this.#host.secret), folder, reporter),
    );
  }

  /** Removes the folder that holds a run's checkouts, as `remove` does for each. */
  async removeAll(runFolder: string): Promise<void> {
    for (const folder of listCheckouts(runFolder).keys()) await this.remove(folder);
    await this.#folders.remove(runFolder);
  }

  async #discard(git: Git, folder: string, reporter: Reporter): Promise<void> {
    // No step has worked in a worktree that is incomplete.
    const record = readCheckout(folder);
    if (record?.state !== 'incomplete') await saveWorktreeCommits(git, folder, reporter);
    // If the removal is cut short, nobody must take what is left for a whole checkout.
    if (record) writeCheckout(folder, { ...record, state: 'incomplete' });
    await this.#folders.remove(folder);
    await forgetWorktree(git, folder);
  }

  /** Git allows a branch in one worktree only, and one that is kept for a retry must not block it for days. */
  async #freeBranch(git: Git, branch: string, taker: Taker, reporter: Reporter): Promise<void> {
    const holder = await worktreeOnBranch(git, branch);
    if (!holder || dirname(dirname(holder)) !== checkoutsFolder(this.#host.home)) return;
    await this.#requireFree(holder, branch, taker);
    await this.#supersede(git, holder, reporter);
    reporter.log(`Took the branch ${branch} from the checkout ${holder}`);
  }

  /** A branch can be taken from a run that has ended, and from an earlier round of the same step. */
  async #requireFree(holder: string, branch: string, taker: Taker): Promise<void> {
    const withoutRounds = (folder: string): string => folder.replace(/\.round\d+(?=[^/]*$)/g, '');
    if (withoutRounds(holder) === withoutRounds(taker.folder)) return;
    const id = basename(dirname(holder));
    const workspace = readCheckout(holder)?.workspace ?? taker.workspace;
    if ((await this.#host.endOfRun({ workspace, id }))?.finishedAt !== null) return;
    const remedy = 'Let that run end, or give each checkout a branch of its own';
    throw new RunchartError('conflict', `The branch ${branch} is checked out by the unfinished run ${id}. ${remedy}`);
  }

  async #supersede(git: Git, folder: string, reporter: Reporter): Promise<void> {
    const record = readCheckout(folder);
    if (!record || !existsSync(folder)) return this.#discard(git, folder, reporter);
    writeCheckout(folder, { ...record, state: 'superseded' });
    await git.in(folder).run('update-ref', '--no-deref', 'HEAD', 'HEAD');
  }
}

type Taker = Pick<CheckoutRecord, 'workspace'> & { folder: string };

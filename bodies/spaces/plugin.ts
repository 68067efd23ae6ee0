import type { Orm } from '../../db/database.ts';
import { findRunEnd } from '../../db/runs.ts';
import type { RunKey } from '../../machines/commit.ts';
import { checkoutBodyKey } from '../../machines/template/nearest-checkout.ts';
import { definePlugin } from '../../runtime/contract/plugin.ts';
import { packageFile } from '../package-file.ts';
import { recoverSandboxes } from '../sandbox/private-folder.ts';
import { checkout } from './checkout/body.ts';
import type { CheckoutHost, RunEnd } from './checkout/host.ts';
import { RunCheckouts } from './checkout/run-checkouts.ts';
import { CheckoutSweeper } from './checkout/sweeper.ts';
import { Checkouts } from './checkouts.ts';
import { cleanup } from './cleanup.ts';
import { createSpace } from './create-space.ts';
import { spaceEvents } from './events.ts';
import { Folders } from './folders.ts';
import { postSpace } from './post-space.ts';
import { Repos } from './repos.ts';
import type { SpaceServices } from './services.ts';
import { Spaces } from './spaces.ts';

export const spacesPlugin = definePlugin<SpaceServices>({
  name: 'spaces',
  events: spaceEvents,
  templates: [
    { file: packageFile('bodies/spaces/templates/dep_audit.yaml') },
    // Without its schedule the disk would fill with worktrees.
    { file: packageFile('bodies/spaces/templates/pr_merged_cleanup.yaml'), keepsSchedule: true },
  ],
  bodies: (services) => ({
    [checkoutBodyKey]: checkout(() => ({
      runCheckouts: services().runCheckouts,
      findRepo: (ctx, name) => services().repos.require(ctx.workspaceId, name),
    })),
    'messaging.createSpace': createSpace(services),
    'messaging.postSpace': postSpace(services),
    'repos.cleanup': cleanup(services),
  }),
  inputTypes: (services) => ({ repo: (workspace, name) => services().repos.asInput(workspace, name) }),
  open(host) {
    const { orm } = host.database;
    const closing = new AbortController();
    const folders = new Folders(host.home, host.database);
    const repos = new Repos(host, folders, closing.signal);
    const checkoutHost: CheckoutHost = { ...host, endOfRun: (run) => endOfRun(orm, run) };
    const runCheckouts = new RunCheckouts(checkoutHost, folders, closing.signal);
    const sweeper = new CheckoutSweeper(checkoutHost, folders, runCheckouts, closing.signal);
    return {
      services: {
        spaces: new Spaces(host, folders),
        repos,
        checkouts: new Checkouts(orm, folders),
        runCheckouts,
        folders,
        orm,
        beforeRepoDeleted: [],
      },
      async start() {
        await recoverSandboxes(host.home);
        await sweeper.start();
      },
      runEndedOrRetried: ({ id, bodyKeys }) => (bodyKeys.includes(checkoutBodyKey) ? sweeper.sweepRun(id) : undefined),
      copyCheckout: (from, to) => runCheckouts.copy(from, to),
      async close() {
        await sweeper.stop();
        closing.abort();
      },
    };
  },
});

async function endOfRun(orm: Orm, key: RunKey): Promise<RunEnd | undefined> {
  const run = await findRunEnd(orm, key);
  return run && { status: run.status, finishedAt: run.finishedAt?.getTime() ?? null };
}

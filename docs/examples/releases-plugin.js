// A plugin that records each version that a pipeline releases. See docs/reference/plugins.md.
import { desc, eq } from 'drizzle-orm';
import { text } from 'drizzle-orm/pg-core';
import {
  defineBody,
  defineEvent,
  defineOperation,
  definePlugin,
  instant,
  runchartSchema,
  StepResult,
} from 'runchart/plugin';
import { z } from 'zod';

const releases = runchartSchema.table('releases', {
  workspace: text('workspace').notNull(),
  version: text('version').notNull(),
  releasedAt: instant('released_at').notNull().defaultNow(),
});

const createTable = `create table releases (
  workspace text not null,
  version text not null,
  released_at timestamptz(3) not null default now(),
  primary key (workspace, version)
)`;

const recordRelease = (services) =>
  defineBody({
    config: z.object({ extras: z.object({ version: z.string() }) }),
    async run({ config, render, workspaceId: workspace, runId }) {
      const version = render(config.extras.version);
      // A step may execute twice after a crash, so the event is published only with a new row.
      await services().transaction(workspace, async ({ orm, publish }) => {
        const added = await orm.insert(releases).values({ workspace, version }).onConflictDoNothing().returning();
        if (added.length > 0) await publish({ type: 'VersionReleased', data: { version } }, { runId });
      });
      return StepResult.ok();
    },
  });

const listReleases = defineOperation({
  name: 'listReleases',
  summary: 'List the latest releases',
  scope: 'read',
  output: z.array(z.string()),
  async handler(_input, { service: host, workspace }) {
    const all = host.database.orm.select().from(releases).where(eq(releases.workspace, workspace));
    return (await all.orderBy(desc(releases.releasedAt)).limit(100)).map(({ version }) => version);
  },
  http: { method: 'get', path: '/v1/releases' },
});

export default definePlugin({
  name: 'releases',
  tables: [releases],
  migrations: [createTable],
  events: { VersionReleased: defineEvent({ data: z.object({ version: z.string() }) }) },
  open: (host) => ({ services: host }),
  bodies: (services) => ({ 'releases.record': recordRelease(services) }),
  operations: [listReleases],
});

import { probeSandbox } from '../../bodies/sandbox/probe.ts';
import { findWeed, noWeed } from '../artifacts/seaweed.js';
import { findChromium, noChromium } from '../console/chromium.ts';
import { findPgBouncer, noPgBouncer } from '../database/pgbouncer.ts';
import { findNginx, noNginx } from '../sign-in/nginx.ts';
import { findTemporal, noTemporal } from '../workers/programs.ts';
import { findPostgres } from './postgres.ts';
import { canMountSmallDisk, noSmallDisk } from './small-disk.ts';

const withoutPostgres = `
PostgreSQL is not installed, so these tests ran on the embedded database only.
Left out: the same suite on a PostgreSQL server, and every *.postgres.test.ts file (several nodes, server restarts).
To run them, install Debian's postgresql package, or put initdb and postgres on the PATH.
`;

/** Speaks after the results, where it will be read. */
export async function teardown(): Promise<void> {
  const sandbox = await probeSandbox();
  if (!sandbox.available)
    console.warn(`\nLeft out: the sandbox's tests, since ${sandbox.problem}. ${sandbox.remedy}.\n`);
  if (!findPostgres()) console.warn(withoutPostgres);
  if (!findPgBouncer()) console.warn(`\nLeft out: running behind a connection pooler. ${noPgBouncer}\n`);
  if (!canMountSmallDisk()) console.warn(`\nLeft out: filling a small disk. ${noSmallDisk}\n`);
  if (!findNginx()) console.warn(`\nLeft out: signing in behind a reverse proxy. ${noNginx}\n`);
  if (!findTemporal()) console.warn(`\nLeft out: steps on workers. ${noTemporal}\n`);
  if (!findWeed()) console.warn(`\nLeft out: artifacts on S3. ${noWeed}\n`);
  if (!findChromium()) console.warn(`\nLeft out: the console's tests. ${noChromium}\n`);
}

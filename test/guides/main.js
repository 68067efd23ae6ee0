// Follows guides against this working tree's dist/, with no packing or installing: npm run test:guides -- first-pipeline
// `npm run test:package` follows them all against the installed tarball.
import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { followGuide, guides } from './follow.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const installation = mkdtempSync(join(tmpdir(), 'runchart-guides-'));
const modules = join(installation, 'node_modules');
const command = join(root, 'dist/api/cli/main.js');

mkdirSync(join(modules, '.bin'), { recursive: true });
chmodSync(command, 0o755);
symlinkSync(command, join(modules, '.bin/runchart'));
symlinkSync(root, join(modules, 'runchart'));
for (const name of ['@temporalio', 'drizzle-orm', 'xstate', 'zod'])
  symlinkSync(join(root, 'node_modules', name), join(modules, name));
after(() => rmSync(installation, { recursive: true, force: true }));

const chosen = process.argv.slice(2);
for (const name of chosen.length > 0 ? chosen : guides) {
  test(name, { timeout: 300_000 }, (t) => followGuide(t, name, installation));
}

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { ratioFigure } from '../figures.js';
import { alternate, elapsedMs } from '../timing.js';

export const databases = 0;

const command = fileURLToPath(new URL('../../../dist/api/cli/main.js', import.meta.url));
const node = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' });

export async function measure({ scaled }) {
  const times = await alternate(
    { warmups: 2, samples: scaled(20) },
    () => elapsedMs(() => assert.match(node(command, '--help'), /Usage/)),
    () => elapsedMs(() => node('-e', '0')),
  );
  return [ratioFigure({ title: 'runchart --help, against node -e 0', limit: 4 }, ...times)];
}

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { fortyRouters } from '../../support/forty-routers.js';
import { ratioFigure } from '../figures.js';
import { alternate, elapsedMs } from '../timing.js';

export const databases = 0;

const command = fileURLToPath(new URL('../../../dist/api/cli/main.js', import.meta.url));

function timeCheck(...args) {
  const check = () => execFileSync(process.execPath, [command, 'check', '--json', ...args], { encoding: 'utf8' });
  return elapsedMs(() => assert.deepEqual(JSON.parse(check()), { ok: true, issues: [] }));
}

export async function measure({ home, scaled }) {
  const figures = [];
  for (const arrangement of ['series', 'parallel']) {
    const file = join(home, `${arrangement}.yaml`);
    writeFileSync(file, stringify(fortyRouters(arrangement)));
    const times = await alternate(
      { warmups: 1, samples: scaled(5) },
      () => timeCheck(file),
      () => timeCheck(file, '--validate-only'),
    );
    const title = `Checking 200 steps with a rule and 40 routers in ${arrangement}, against validating them`;
    figures.push(ratioFigure({ title, limit: 3 }, ...times));
  }
  return figures;
}

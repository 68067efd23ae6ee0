import { afterEach, expect, test, vi } from 'vitest';
import { commitScript, freshRepo, git } from '../spaces/repositories.ts';
import { stepOf, useEngine } from '../support/index.ts';
import { review } from './gates.ts';

const host = useEngine();
afterEach(() => vi.unstubAllEnvs());

async function shownAfter(run: string, show: unknown[] = ['diff']) {
  const path = freshRepo();
  await host.ws.putRepo({ id: 'app', path });
  const steps = [
    { id: 'code', checkout: 'app' },
    { id: 'change', after: 'code', run, outputKey: 'said' },
    review({ after: 'change', show }),
  ];
  const waiting = await host.runUntilIdle({ secrets: ['DEPLOY_KEY'], steps });
  expect(waiting.error).toBeNull();
  return { base: git(path, 'rev-parse', 'main'), show: stepOf(waiting, 'review').waitingFor.show };
}

test('a diff has commits and new files, hides secrets, and cannot be blanked by attributes', async () => {
  vi.stubEnv('DEPLOY_KEY', 'hunter2-hunter2');
  const script = `${commitScript('second')}; echo "$DEPLOY_KEY" >'a *.txt'; chmod +x a*; echo '* -diff' >.gitattributes; printf 'a\\0' >z.bin; echo Done`;
  const { base, show } = await shownAfter(script, [{ markdown: '# {{said}}' }, 'diff']);
  expect(show).toMatchObject([
    { type: 'markdown', text: '# Done', isCut: false },
    { type: 'diff', base, unlisted: 0 },
  ]);
  expect(show[1].files).toMatchObject([
    { path: '.gitattributes', change: 'added', patch: '@@ -0,0 +1 @@\n+* -diff', isCut: false },
    { path: 'a *.txt', change: 'added', patch: expect.stringContaining('new file mode 100755') },
    { path: 'file.txt', change: 'modified', patch: expect.stringMatching(/\n-first\n.*\n\+second$/) },
    { path: 'z.bin', patch: '', isCut: true },
  ]);
  expect(JSON.stringify(show)).not.toContain('hunter2');
});

test('a long diff is cut and says so, and a repository inside the checkout is shown too', async () => {
  vi.stubEnv('DEPLOY_KEY', 'unused-key');
  const inner = `git init -q inner; cd inner; touch file.txt; git add .; ${commitScript('inside')}`;
  const small = await shownAfter(`rm file.txt; ${inner}`);
  expect(small.show[0].files.map(({ path, change }) => `${path} ${change}`)).toEqual([
    'file.txt deleted',
    'inner added',
    'inner/file.txt added',
  ]);

  const { show } = await shownAfter('for n in $(seq 5); do seq 100000 >big$n; done; touch $(seq -f c%g 600)');
  const [{ files, unlisted }] = show;
  expect([files.length, unlisted, files.every(({ isCut }) => isCut)]).toEqual([500, 105, true]);
  expect(files[0].patch).toContain('+1\n+2\n');
  expect(files.map(({ patch }) => patch).join('').length).toBeLessThan(256 * 1024);
});

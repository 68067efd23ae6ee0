import { expect, onTestFinished, vi } from 'vitest';
import { startGitHub, token } from './server.ts';

export { pageOf, type Reply, refusal, type Seen, token } from './server.ts';

/**
 * GitHub on a loopback port, as `GITHUB_API_URL`, until the test ends. The test fails if a request or a reply breaks
 * GitHub's published description.
 */
export async function standInGitHub() {
  const { github, problems, close } = await startGitHub();
  vi.stubEnv('GITHUB_API_URL', github.url);
  vi.stubEnv('GITHUB_TOKEN', token);
  onTestFinished(() => {
    close();
    expect(problems).toEqual([]);
  });
  return github;
}

import type { SecretSource } from '../../runtime/contract/secrets.ts';
import { gitHubSettings } from './settings.ts';

export type GitSetting = readonly [key: string, value: string];

/** Returns the git settings that send `GITHUB_TOKEN` to GitHub's host alone, and the form in which they hold it. */
export function gitHubCredential(secret: SecretSource): { settings: GitSetting[]; encoded?: string } {
  const { token, webOrigin } = gitHubSettings(secret);
  if (!token) return { settings: [] };
  const encoded = Buffer.from(`x-access-token:${token}`).toString('base64');
  const key = `http.${webOrigin}/.extraHeader`;
  // The empty value drops a header that the repository has already, as in a checkout made by GitHub Actions.
  return { settings: ['', `Authorization: Basic ${encoded}`].map((value) => [key, value]), encoded };
}

/** Returns the variables that add these settings to an environment. They stay out of files and the process list. */
export function gitSettingVariables(
  environment: Record<string, string | undefined>,
  settings: readonly GitSetting[],
): Record<string, string> {
  const first = Number(environment.GIT_CONFIG_COUNT ?? 0);
  return Object.fromEntries([
    ['GIT_CONFIG_COUNT', String(first + settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ]),
  ]);
}

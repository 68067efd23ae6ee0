import type { SecretSource } from '../../runtime/contract/secrets.ts';
export interface GitHubSettings {
  /** The address of the API, with no slash at its end. */
  apiUrl: string;
  /** The origin that repositories are cloned from. */
  webOrigin: string;
  token: string | undefined;
}

/** Reads the variable `GITHUB_API_URL` and the secret `GITHUB_TOKEN`, anew at each call. */
export function gitHubSettings(secret: SecretSource): GitHubSettings {
  const apiUrl = (process.env.GITHUB_API_URL || 'https://api.github.com').replace(/\/+$/, '');
  if (!/^https?:\/\//.test(apiUrl) || !URL.canParse(apiUrl)) {
    throw new Error('GITHUB_API_URL must be an address such as https://github.example.com/api/v3');
  }
  const webOrigin = new URL(apiUrl).origin.replace('//api.', '//');
  return { apiUrl, webOrigin, token: secret('GITHUB_TOKEN')?.trim() || undefined };
}

export interface GitHubSettings {
  /** With no slash at its end. */
  apiUrl: string;
  /** Where its repositories are cloned from. */
  webOrigin: string;
  token: string | undefined;
}

/** `GITHUB_API_URL` and `GITHUB_TOKEN`, as they are now. */
export function gitHubSettings(): GitHubSettings {
  const apiUrl = (process.env.GITHUB_API_URL || 'https://api.github.com').replace(/\/+$/, '');
  if (!/^https?:\/\//.test(apiUrl) || !URL.canParse(apiUrl)) {
    throw new Error('GITHUB_API_URL must be an address such as https://github.example.com/api/v3');
  }
  const webOrigin = new URL(apiUrl).origin.replace('//api.', '//');
  return { apiUrl, webOrigin, token: process.env.GITHUB_TOKEN?.trim() || undefined };
}

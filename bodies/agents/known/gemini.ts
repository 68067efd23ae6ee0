import type { KnownAgent } from './known-agent.ts';

export const gemini: KnownAgent = {
  name: 'Gemini CLI',
  program: 'gemini',
  package: '@google/gemini-cli',
  apiHosts: ['generativelanguage.googleapis.com', 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'],
  baseUrlVariables: ['GOOGLE_GEMINI_BASE_URL', 'GOOGLE_VERTEX_BASE_URL'],
  signInPaths: ['.gemini/oauth_creds.json', '.gemini/google_accounts.json', '.gemini/settings.json'],
};

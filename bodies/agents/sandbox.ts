// Adds what an agent needs to the sandbox that its step and its harness ask for.
import { homedir } from 'node:os';
import { messageOf } from '../../machines/errors.ts';
import { asText } from '../../machines/json.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { policyOf, type Sandbox, sandboxFor } from '../sandbox/policy.ts';
import type { Assignment } from './assignment.ts';
import type { ProgramHarness } from './definitions.ts';
import { knownAgentOf } from './known/registry.ts';

/**
 * An agent renews its tokens in these files, and the old ones then stop working, so its changes must reach the
 * original. Its other files are copied, since settings can name commands that it would later run unconfined.
 */
const tokenFile = /(credentials|auth|oauth_creds)\.json$/;

/** Returns the sandbox of an agent's program, or undefined if it runs unconfined. */
export async function agentSandbox(
  ctx: BodyContext,
  harness: ProgramHarness,
  { assignee, mode }: Assignment,
  mcpUrl: string,
): Promise<Sandbox | undefined> {
  const policy = policyOf(ctx, harness.sandbox);
  const known = knownAgentOf(harness);
  if (policy?.isAuto && !known) {
    const remedy = "To confine it, list its hosts and files under its harness's sandbox";
    ctx.warn(`The agent "${assignee}" ran unconfined, since "sandbox: auto" confines only known agents. ${remedy}`);
    return undefined;
  }
  const sandbox = await sandboxFor(ctx, policy).catch((cause) => {
    throw new Error(`did not start. ${messageOf(cause)}`, { cause });
  });
  if (!sandbox) return undefined;

  // A step's `env` is not read here, because it could then widen the harness's sandbox.
  const setting = (name: string): string | undefined => {
    const value = harness.secrets?.includes(name) ? ctx.engineSecret(name) : harness.env?.[name];
    return value === undefined ? undefined : asText(value);
  };
  const baseUrls = (known?.baseUrlVariables ?? []).flatMap((name) => setting(name) ?? []);
  const apiHosts = baseUrls.length > 0 ? [] : (known?.apiHosts ?? []).map((host) => `${host}:443`);
  const from = setting('HOME') ?? homedir();
  return {
    ...sandbox,
    isReadOnly: mode !== 'chat',
    network: [...(sandbox.network ?? []), ...apiHosts, ...[...baseUrls, mcpUrl].flatMap(hostOfUrl)],
    programPath: setting('PATH') ?? process.env.PATH,
    homeFiles: known?.signInPaths.map((name) => ({ from, name, isShared: tokenFile.test(name) })),
  };
}

function hostOfUrl(text: string): string[] {
  const url = URL.parse(text);
  return url ? [`${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`] : [];
}

import type { BodyContext } from '../../runtime/contract/body-context.ts';

export interface Environment {
  variables: Record<string, string>;
  /** These values are masked in the step's log and error. */
  secrets: string[];
}

const secretName = /(^|_)(TOKEN|KEY|SECRET|PASSWORD)(?=_|$)/i;

/** These parts of a name contain one of the words above, but do not make the variable a credential. */
const harmlessParts = [
  // Git reads these together with GIT_CONFIG_COUNT, and refuses to run if one is missing.
  /^GIT_CONFIG_KEY_\d+$/,
  /(^|_)(PUBLIC|PUBLISHABLE|PARTITION|SORT)_KEY$|^CACHE_KEY$/i,
  // A name such as PASSWORD_STORE_DIR or RSA_KEY_SIZE is a setting about a credential, not the credential.
  /^.*_(DIR|SIZE|LENGTH|BITS|TYPE|ALGORITHM|FORMAT|TTL|TIMEOUT|LIMIT|COUNT|ENABLED|CHECKING)$/i,
];

/** Whether a variable of the engine's environment is kept from programs, as an engine setting or a likely credential. */
export function isWithheld(name: string): boolean {
  return (
    /^RUNCHART_/i.test(name) || secretName.test(harmlessParts.reduce((rest, part) => rest.replace(part, ''), name))
  );
}

/**
 * Builds the environment of a step's program. It is the engine's environment without the withheld variables, plus
 * `GITHUB_TOKEN`, the template's secrets and `additions`.
 */
export function environmentOf(ctx: BodyContext, additions: readonly (readonly [string, string])[]): Environment {
  const inherited = Object.entries(process.env).flatMap(([name, value = '']) =>
    isWithheld(name) ? [] : [[name, value] as const],
  );
  const granted = ctx.template.secrets.map((name) => [name, ctx.secret(name)] as const);
  const { GITHUB_TOKEN } = process.env;
  if (GITHUB_TOKEN) {
    ctx.mask(GITHUB_TOKEN);
    granted.push(['GITHUB_TOKEN', GITHUB_TOKEN]);
  }
  const gitCredentials = inherited.flatMap(([name, value]) => credentialInGitSetting(name, value));
  for (const credential of gitCredentials) ctx.mask(credential);
  for (const [name, value] of additions) {
    if (value.includes('\0'))
      throw new Error(`The variable ${name} has a NUL character, which no environment can hold`);
  }
  return {
    variables: Object.fromEntries([...inherited, ...granted, ...additions]),
    secrets: [...granted.map(([, value]) => value), ...gitCredentials],
  };
}

/** The name of a git setting can hold a password or a token, as in `url.https://user:password@host/.insteadOf`. */
function credentialInGitSetting(name: string, value: string): string[] {
  const credential = name.startsWith('GIT_CONFIG_KEY_') && /\bhttps?:\/\/(?:[^/@:]*:)?([^/@]+)@/.exec(value)?.[1];
  return credential ? [credential] : [];
}

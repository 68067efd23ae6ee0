import { asText, type Json } from '../../machines/json.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { gitHubCredential, gitSettingVariables } from '../github-client/git-settings.ts';

export interface Environment {
  variables: Record<string, string>;
  /** These values are masked in the step's log and error. */
  secrets: string[];
}

export interface EnvironmentOptions {
  /** The `env` of the template and of the step win over these variables. */
  defaults?: Record<string, Json>;
  /** These variables are rendered, and win over the step's `env`. Null means absent. */
  stepVariables?: Record<string, Json> | null;
  /** These variables win over all others, and are not rendered. */
  overrides?: readonly Variable[];
  /** With this, `GITHUB_TOKEN` and addresses with a password are passed on only if `secrets` lists them. */
  onlyListedCredentials?: boolean;
  /** With this, only `PATH`, the locale and the listed `secrets` come from the engine's environment. */
  isSandboxed?: boolean;
}

type Variable = readonly [name: string, value: string];

const secretName = /(^|_)(TOKEN|KEY|SECRET|PASSWORD)(?=_|$)/i;
const sandboxName = /^(PATH|LANG|LANGUAGE|LC_[A-Z]+)$/;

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
 * Builds the environment of a step's program. It is the engine's environment without the withheld variables, plus the
 * listed secrets and the `env` of the template and of the step.
 */
export function environmentOf(ctx: BodyContext, options: EnvironmentOptions): Environment {
  const { isSandboxed, overrides = [] } = options;
  const onlyListedCredentials = options.onlyListedCredentials || isSandboxed;
  const listed = [...ctx.template.secrets, ...(ctx.config.secrets ?? [])];
  const inherited = Object.entries(process.env).flatMap(([name, value = '']): Variable[] => {
    if (isWithheld(name) || (isSandboxed && !sandboxName.test(name))) return [];
    if (!onlyListedCredentials || !hasAddressWithPassword(value)) return [[name, value]];
    // Git refuses to run if one of its numbered settings is missing, so that one is emptied instead.
    return name.startsWith('GIT_CONFIG_VALUE_') ? [[name, '']] : [];
  });
  const granted = listed.map((name): Variable => [name, ctx.secret(name)]);
  const gitHubToken = !onlyListedCredentials && ctx.engineSecret('GITHUB_TOKEN');
  if (gitHubToken) granted.push(['GITHUB_TOKEN', gitHubToken]);

  const defaults = Object.entries(options.defaults ?? {}).map(([name, value]): Variable => [name, asText(value)]);
  const additions = [...defaults, ...renderedVariables(ctx, options.stepVariables), ...overrides];
  for (const [name, value] of additions) {
    if (value.includes('\0'))
      throw new Error(`The variable ${name} has a NUL character, which no environment can hold`);
  }
  const variables = Object.fromEntries([...inherited, ...granted, ...additions]);
  const secrets = [
    ...granted.map(([, value]) => value),
    ...inherited.flatMap(([name, value]) => credentialInGitSetting(name, value)),
  ];
  if (listed.includes('GITHUB_TOKEN') && onlyListedCredentials) {
    const { settings, encoded } = gitHubCredential(ctx.engineSecret);
    Object.assign(variables, gitSettingVariables(variables, settings));
    if (encoded) secrets.push(encoded);
  }
  for (const secret of secrets) ctx.mask(secret);
  return { variables, secrets };
}

/** Only the nearest value of each variable is rendered, so one that a step replaces cannot fail it. */
function renderedVariables(
  { template, config, render }: BodyContext,
  own: Record<string, Json> | null = {},
): Variable[] {
  const given = Object.entries(own ?? {}).filter(([, value]) => value !== null);
  const nearest = { ...template.env, ...config.env, ...Object.fromEntries(given) };
  return Object.entries(nearest).map(([name, value]) => [name, render(asText(value))]);
}

/** A value may be a list of addresses. A password stands before an address's host, or in its query. */
function hasAddressWithPassword(value: string): boolean {
  return /(^|[\s,|])[a-z][\w+.:-]*:\/\/([^\s/@:]*:[^\s/]+@|\S*[?&;]password=[^\s&;])/i.test(value);
}

/** The name of a git setting can hold a password or a token, as in `url.https://user:password@host/.insteadOf`. */
function credentialInGitSetting(name: string, value: string): string[] {
  const credential = name.startsWith('GIT_CONFIG_KEY_') && /\bhttps?:\/\/(?:[^/@:]*:)?([^/@]+)@/.exec(value)?.[1];
  return credential ? [credential] : [];
}

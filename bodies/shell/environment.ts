import type { BodyContext } from '../../runtime/contract/body-context.ts';

export interface Environment {
  variables: Record<string, string>;
  /** The values that the step's log and error hide. */
  secrets: string[];
}

const withheld = /^RUNCHART_|(^|_)(TOKEN|KEY|SECRET|PASSWORD)(_|$)/i;

/**
 * What a step's program starts with: the engine's environment less its settings and whatever looks like a credential,
 * then `GITHUB_TOKEN`, the template's secrets and `additions`.
 */
export function environmentOf(ctx: BodyContext, additions: readonly (readonly [string, string])[]): Environment {
  const inherited = Object.keys(process.env)
    .filter((name) => !withheld.test(name))
    .map((name) => [name, process.env[name]]);
  const granted = ctx.template.secrets.map((name) => [name, ctx.secret(name)] as const);
  const { GITHUB_TOKEN } = process.env;
  if (GITHUB_TOKEN) {
    ctx.mask(GITHUB_TOKEN);
    granted.push(['GITHUB_TOKEN', GITHUB_TOKEN]);
  }
  for (const [name, value] of additions) {
    if (value.includes('\0'))
      throw new Error(`The variable ${name} has a NUL character, which no environment can hold`);
  }
  return {
    variables: Object.fromEntries([...inherited, ...granted, ...additions]),
    secrets: granted.map(([, value]) => value),
  };
}

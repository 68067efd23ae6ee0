// Decides whether a program is confined, and what it is granted.
import { parseHost, type SandboxGrants, type SandboxSetting } from '../../machines/template/sandbox.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { absolutePath, isWithin } from '../../runtime/contract/paths.ts';
import { probeSandbox } from './probe.ts';

export interface Policy extends SandboxGrants {
  /** With this, a program that cannot be confined runs unconfined. */
  isAuto: boolean;
}

/** A sandbox that this machine is able to make. */
export interface Sandbox extends SandboxGrants {
  bubblewrap: string;
  /** With this, the working folder and its repositories cannot be written. */
  isReadOnly?: boolean;
  /** The programs in these folders are visible. By default this is the program's own PATH. */
  programPath?: string;
  /** These files of a user's home appear in the private one. Only a shared file's changes reach the original. */
  homeFiles?: { from: string; name: string; isShared: boolean }[];
}

/** Returns the nearest setting of a step, narrowed to what an agent's harness allows. Undefined means no sandbox. */
export function policyOf(ctx: BodyContext, harness: SandboxSetting = false): Policy | undefined {
  const nearest = ctx.config.sandbox ?? ctx.template.sandbox;
  if (!harness) return nearest ? asPolicy(nearest) : undefined;
  const limit = asPolicy(harness);
  if (!nearest || nearest === 'auto') return limit;

  const wanted = asPolicy(nearest);
  const { network = [], read = [], write = [] } = limit;
  const narrow = (asked: string[] = [], allowed: string[], covers: typeof coversHost): string[] => {
    const kept = asked.filter((each) => allowed.some((other) => covers(other, each)));
    for (const refused of asked.filter((each) => !kept.includes(each))) {
      ctx.warn(`A step cannot loosen its agent's sandbox. To grant ${refused}, list it in the sandbox of the harness`);
    }
    return [...kept, ...allowed.filter((each) => asked.some((other) => covers(other, each)))];
  };
  return {
    isAuto: false,
    network: narrow(wanted.network, network, coversHost),
    read: narrow(wanted.read, [...read, ...write], coversPath),
    write: narrow(wanted.write, write, coversPath),
  };
}

/** Returns the sandbox for a policy. Where none can be made it throws, or under `auto` warns and returns undefined. */
export async function sandboxFor(ctx: BodyContext, policy: Policy | undefined): Promise<Sandbox | undefined> {
  if (!policy) return undefined;
  const { isAuto, ...grants } = policy;
  const support = await probeSandbox();
  if (support.available) return { ...grants, bubblewrap: support.program };
  if (!isAuto) throw new Error(`No sandbox can be made: ${support.problem}. ${support.remedy}`);
  ctx.warn(`A step with "sandbox: auto" ran unconfined: ${support.problem}. ${support.remedy}`);
  return undefined;
}

function asPolicy(setting: Exclude<SandboxSetting, false>): Policy {
  return { isAuto: setting === 'auto', ...(typeof setting === 'object' && setting) };
}

/** Tells whether a listed host allows another. One that is listed without a port allows every port. */
export function coversHost(listed: string, other: string): boolean {
  const [allowed, wanted] = [parseHost(listed), parseHost(other)];
  return !!allowed && allowed.name === wanted?.name && (allowed.port === undefined || allowed.port === wanted.port);
}

function coversPath(listed: string, other: string): boolean {
  return isWithin(absolutePath(other), absolutePath(listed));
}

import { resolve } from 'node:path';
import { type Logger, pino } from 'pino';
import { z } from 'zod';
import { agentSchema, listOf, teamSchema } from '../../bodies/agents/definitions.ts';
import { standardBodies, standardFamilies } from '../../bodies/index.ts';
import { meetingSetup } from '../../bodies/meeting/family.ts';
import { diarizationSchema } from '../../bodies/meeting/voices/diarizer.ts';
import { repoSchema } from '../../bodies/spaces/repos.ts';
import { builtInTemplates } from '../../bodies/templates/index.ts';
import type { CheckOptions } from '../../machines/check/check.ts';
import { issuesInWords, RunchartError } from '../../machines/errors.ts';
import { defaultLimits, type Limits } from '../../machines/limits.ts';
import { keysAt } from '../../machines/template/zod-keys.ts';
import { systemClock } from '../../runtime/clock.ts';
import type { Body, BodyFunction } from '../../runtime/contract/body.ts';
import { Families } from '../../runtime/families.ts';
import type { Inspect } from '../../runtime/inspect.ts';
import { checkName } from '../../runtime/names.ts';
import type { Settings } from '../../runtime/node/node.ts';
import type { EngineOptions } from '../engine.ts';
import { agentSetup } from './agent-setup.ts';

const count = z.number().int().positive();
export const isBody = (value: unknown): value is Body | BodyFunction =>
  typeof value === 'function' || typeof (value as Body | null)?.run === 'function';

const isObserver = (value: unknown): boolean =>
  typeof value === 'function' || typeof (value as { next?: unknown } | null)?.next === 'function';

/** The options that are plain data, and so can also stand in `runchart.yaml`. */
export const plainOptions = {
  home: z.string().min(1).default('.runchart'),
  databaseUrl: z
    .string()
    .regex(/^(postgres(ql)?:\/\/|$)/, 'Expected a URL that starts with postgres://')
    .optional(),
  repos: z
    .array(repoSchema)
    .refine((all) => new Set(all.map(({ id }) => id)).size === all.length, 'Two repositories have one id')
    .default([]),
  enable: z.array(z.string().min(1)).default([]),
  concurrency: count.default(64),
  leaseMs: count.min(100).max(3_600_000).default(10_000),
  suspendedStepTimeoutMs: count.default(24 * 3_600_000),
  unknownBody: z.enum(['skip', 'refuse']).default('skip'),
  retentionDays: z.number().positive().optional(),
  agents: listOf(agentSchema).default([]),
  teams: listOf(teamSchema).default([]),
  diarization: diarizationSchema().optional(),
  limits: z.partialRecord(z.enum(Object.keys(defaultLimits) as (keyof Limits)[]), count).default({}),
};

const optionsSchema = z.strictObject({
  ...plainOptions,
  bodies: z
    .record(z.string(), z.custom<Body | BodyFunction>(isBody, 'Expected a function, or what defineBody gives'))
    .default({}),
  moves: z.enum(['all', 'own']).default('all'),
  inspect: z.custom<Inspect>(isObserver, 'Expected a function, or an observer with `next`').optional(),
  logger: z
    .custom<Logger>((value) => typeof (value as Logger | null)?.warn === 'function', 'Expected a pino logger')
    .optional(),
});

/** Parses what a caller passed, or refuses it by name. */
export function parseArgument<Parsed>(schema: z.ZodType<Parsed>, given: unknown, subject: string): Parsed {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  throw new RunchartError('invalid-input', `Wrong ${subject}. ${issuesInWords(parsed.error)}`);
}

export function readOptions(given: EngineOptions): Settings & { databaseUrl?: string } {
  const options = parseArgument(optionsSchema, given, 'engine options');
  const families = new Families([...standardFamilies, agentSetup(options), meetingSetup(options)]);
  return {
    ...options,
    home: resolve(options.home),
    startedIn: process.cwd(),
    bodies: bodiesWith(options.bodies, families),
    families,
    builtIns,
    limits: Object.freeze({ ...defaultLimits, ...options.limits }),
    logger: options.logger ?? pino({ enabled: false }),
    clock: systemClock,
  };
}

/** What the families declare, for work on templates with no engine. */
const declared = new Families(standardFamilies);

const builtIns = builtInTemplates(bodiesWith());

export const knownEvents: readonly string[] = declared.eventNames;

/** What templates are read and checked with, given an engine's options. */
export function loadOptionsOf(given: Pick<EngineOptions, 'bodies' | 'limits'>): CheckOptions {
  const { bodies, limits } = parseArgument(z.object(optionsSchema.shape), given, 'options');
  const eventKeys = new Map([...declared.events].map(([name, { data }]) => [name, keysAt(data, [])]));
  return { bodies: bodiesWith(bodies), limits: { ...defaultLimits, ...limits }, knownEvents, eventKeys };
}

/** The standard bodies and the user's, which may replace them. */
export function bodiesWith(own: Record<string, Body | BodyFunction> = {}, families = declared): Map<string, Body> {
  const all = Object.entries({ ...standardBodies, ...families.bodies, ...own });
  return new Map(
    all.map(([key, body]) => [checkName(key, "A body's key"), typeof body === 'function' ? { run: body } : body]),
  );
}

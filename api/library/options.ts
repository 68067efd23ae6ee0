import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Logger, pino } from 'pino';
import { z } from 'zod';
import { agentSchema, listOf, mcpServersSchema, teamSchema } from '../../bodies/agents/definitions.ts';
import { catalogueOptionFields } from '../../bodies/catalogue.ts';
import { repoSchema } from '../../bodies/spaces/repos.ts';
import type { CheckOptions } from '../../machines/check/check.ts';
import { RunchartError } from '../../machines/errors.ts';
import { defaultLimits, type Limits } from '../../machines/limits.ts';
import { keysAt } from '../../machines/template/zod-keys.ts';
import { requireS3Package, s3SettingsSchema } from '../../runtime/artifacts/s3-settings.ts';
import { type Clock, systemClock } from '../../runtime/clock.ts';
import type { Body, BodyFunction } from '../../runtime/contract/body.ts';
import { firstSecretOf, folderSecrets, type SecretSource } from '../../runtime/contract/secrets.ts';
import type { Inspect } from '../../runtime/inspect.ts';
import { checkName } from '../../runtime/names.ts';
import { receiversSchema, requireUrl } from '../../runtime/notices/receivers.ts';
import { Plugins } from '../../runtime/plugins.ts';
import { requireTemporalPackages, temporalSchema } from '../../runtime/remote/temporal-settings.ts';
import type { Settings } from '../../runtime/settings.ts';
import { builtInTemplates } from '../../runtime/templates/built-ins.ts';
import type { EngineOptions } from '../engine.ts';
import { agentSetup } from './agent-setup.ts';
import { catalogueSchema, choosePlugins, pluginSchema } from './choose-plugins.ts';
import { parseArgument } from './parse-argument.ts';

const count = z.number().int().positive();
export const isBody = (value: unknown): value is Body | BodyFunction =>
  typeof value === 'function' || typeof (value as Body | null)?.run === 'function';

const isObserver = (value: unknown): boolean =>
  typeof value === 'function' || typeof (value as { next?: unknown } | null)?.next === 'function';

const isClock = (value: unknown): boolean =>
  typeof (value as Clock | null)?.now === 'function' && typeof (value as Clock).at === 'function';

/** A timer cannot be set for longer than this. */
export const drainMsSchema = z
  .int()
  .min(0)
  .max(24 * 86_400_000);
export const closeOptionsSchema = z.strictObject({ drainMs: drainMsSchema.optional() });

/** The options that are plain data, and so can also stand in `runchart.yaml`. */
export const plainOptions = {
  home: z.string().min(1).default('.runchart'),
  databaseUrl: z
    .string()
    .regex(/^(postgres(ql)?:\/\/|$)/, 'Expected a URL that starts with postgres://')
    .optional()
    .describe('A PostgreSQL server to use in place of the embedded database.'),
  repos: z
    .array(repoSchema)
    .refine((all) => new Set(all.map(({ id }) => id)).size === all.length, 'Two repositories have one id')
    .default([])
    .describe('The repositories to register.'),
  enable: z
    .array(z.string().min(1))
    .default([])
    .describe('The ids of templates to turn on each time that the project is loaded.'),
  concurrency: count.default(64).describe('How many bodies a node executes at once. Default: 64.'),
  leaseMs: count
    .min(100)
    .max(3_600_000)
    .default(10_000)
    .describe('How long a node may be silent before its runs move to another. Default: 10000.'),
  suspendedStepTimeoutMs: count
    .default(24 * 3_600_000)
    .describe('How long a step may wait for an answer, an event or tasks. Default: 24 hours.'),
  unknownBody: z
    .enum(['skip', 'refuse'])
    .optional()
    .describe(
      'Whether an unregistered body skips its step or refuses the start. Default: skip, or refuse if "catalogue" is set.',
    ),
  retentionDays: z
    .number()
    .positive()
    .optional()
    .describe('Runs are deleted this many days after they end. Default: they are kept.'),
  publicUrl: z
    .url({ protocol: /^https?$/, error: 'Expected a URL that starts with https:// or http://' })
    .regex(/^[^?#@]*$/, 'Expected a URL with no query, fragment or credentials')
    .describe('The address at which people reach the console. Links to runs start with it.')
    .optional(),
  auditRetentionDays: z
    .number()
    .positive()
    .optional()
    .describe('Entries of the audit log are deleted after this many days. Default: they are kept.'),
  notify: receiversSchema.optional(),
  artifacts: s3SettingsSchema.optional(),
  temporal: temporalSchema.optional().describe('Sends the steps that have runsOn to workers.'),
  secrets: z.strictObject({ dir: z.string().min(1) }).optional(),
  agents: listOf(agentSchema).default([]).describe('The agents that every workspace has.'),
  teams: listOf(teamSchema).default([]).describe('The teams of agents that every workspace has.'),
  mcpServers: mcpServersSchema.default({}).describe('The MCP servers that a step can give to its agent, by name.'),
  catalogue: catalogueSchema.optional().describe('The built-in plugins to load. Default: all.'),
  ...catalogueOptionFields('.'),
  limits: z
    .partialRecord(z.enum(Object.keys(defaultLimits) as (keyof Limits)[]), count)
    .default({})
    .describe('The limits to change, by name.'),
};

const optionsSchema = z.strictObject({
  ...plainOptions,
  bodies: z
    .record(z.string(), z.custom<Body | BodyFunction>(isBody, 'Expected a function, or what defineBody gives'))
    .default({}),
  plugins: z.array(pluginSchema).default([]),
  moves: z.enum(['all', 'own']).default('all'),
  inspect: z.custom<Inspect>(isObserver, 'Expected a function, or an observer with `next`').optional(),
  secret: z.custom<SecretSource>((value) => typeof value === 'function', 'Expected a function').optional(),
  clock: z.custom<Clock>(isClock, 'Expected an object with the methods `now` and `at`').optional(),
  logger: z
    .custom<Logger>((value) => typeof (value as Logger | null)?.warn === 'function', 'Expected a pino logger')
    .optional(),
});

export function readOptions(given: EngineOptions): Settings & { databaseUrl?: string } {
  const options = parseArgument(optionsSchema, given, 'engine options');
  const secrets = secretSettings(options);
  if (options.moves === 'all') for (const receiver of options.notify ?? []) requireUrl(receiver, secrets.secret);
  if (options.artifacts) requireS3Package();
  if (options.temporal) requireTemporalPackages(['client', 'envconfig']);
  const plugins = new Plugins([...choosePlugins(options), agentSetup(options)]);
  return {
    ...options,
    home: resolve(options.home),
    publicUrl: options.publicUrl && new URL(options.publicUrl).href.replace(/\/+$/, ''),
    startedIn: process.cwd(),
    bodies: bodiesWith(options.bodies, plugins),
    plugins,
    builtIns: builtInTemplates(plugins, options.plugins),
    // The templates of a plugin that is now left out are still stored, and must not complete without its steps.
    unknownBody: options.unknownBody ?? (options.catalogue ? 'refuse' : 'skip'),
    limits: Object.freeze({ ...defaultLimits, ...options.limits }),
    logger: options.logger ?? pino({ enabled: false }),
    clock: options.clock ?? systemClock,
    ...secrets,
  };
}

type WorkerSettings = Pick<Settings, 'home' | 'bodies' | 'secret' | 'secretsDir' | 'temporal'> &
  Pick<z.output<typeof optionsSchema>, 'agents' | 'teams' | 'mcpServers'>;

/** A worker may be given a server's options, and takes from them what is its own. */
export function readWorkerOptions(given: EngineOptions): WorkerSettings {
  const options = parseArgument(optionsSchema, given, 'options');
  const { home, temporal, agents, teams, mcpServers } = options;
  const bodies = bodiesWith(options.bodies, new Plugins([]));
  return { home: resolve(home), bodies, temporal, agents, teams, mcpServers, ...secretSettings(options) };
}

function secretSettings({
  secret,
  secrets,
}: Pick<EngineOptions, 'secret' | 'secrets'>): Pick<Settings, 'secret' | 'secretsDir'> {
  const secretsDir = secrets && resolve(secrets.dir);
  if (secretsDir && !statSync(secretsDir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new RunchartError('invalid-input', `Wrong engine options. secrets.dir: There is no folder ${secretsDir}`);
  }
  const sources = [secret ?? [], secretsDir ? folderSecrets(secretsDir) : []].flat();
  return { secret: firstSecretOf(sources), secretsDir };
}

/** The options that decide what a template means. */
export type TemplateOptions = Pick<EngineOptions, 'bodies' | 'limits' | 'plugins' | 'catalogue'>;

/** Returns what templates are read and checked with, given an engine's options. */
export function loadOptionsOf(given: TemplateOptions): CheckOptions {
  const options = parseArgument(z.object(optionsSchema.shape), given, 'options');
  const plugins = new Plugins(choosePlugins(options));
  const limits = { ...defaultLimits, ...options.limits };
  return checkOptionsOf({ plugins, bodies: bodiesWith(options.bodies, plugins), limits });
}

export function checkOptionsOf({
  plugins,
  bodies,
  limits,
}: Pick<Settings, 'plugins' | 'bodies' | 'limits'>): CheckOptions {
  const eventKeys = new Map([...plugins.events].map(([name, { data }]) => [name, keysAt(data, [])]));
  return { bodies, limits, knownEvents: plugins.eventNames, eventKeys };
}

/** Returns the plugins' bodies and those of the `bodies` option, which may replace them. */
function bodiesWith(own: Record<string, Body | BodyFunction>, plugins: Plugins): Map<string, Body> {
  const all = [...plugins.bodies, ...Object.entries(own)];
  return new Map(
    all.map(([key, body]) => [checkName(key, "A body's key"), typeof body === 'function' ? { run: body } : body]),
  );
}

import type { Logger } from 'pino';
import type { Limits } from '../machines/limits.ts';
import type { Clock } from './clock.ts';
import type { Body } from './contract/body.ts';
import type { BuiltInTemplate } from './contract/built-in.ts';
import type { SecretSource } from './contract/secrets.ts';
import type { Evaluator } from './core/evaluator.ts';
import type { Receiver } from './core/receiver.ts';
import type { Inspect } from './inspect.ts';
import type { Plugins } from './plugins.ts';
import type { TemporalSettings } from './remote/temporal-settings.ts';

export interface S3Settings {
  /** This is `s3://<bucket>` or `s3://<bucket>/<prefix>`. */
  url: string;
  endpoint?: string;
  region?: string;
}

/** An engine's options, checked and with every default filled in. */
export interface Settings {
  /** The engine's folder, as an absolute path. */
  home: string;
  /** The folder that relative working folders start from. */
  startedIn: string;
  bodies: ReadonlyMap<string, Body>;
  plugins: Plugins;
  /** The built-in templates, by id. */
  builtIns: ReadonlyMap<string, BuiltInTemplate>;
  concurrency: number;
  leaseMs: number;
  suspendedStepTimeoutMs: number;
  unknownBody: 'skip' | 'refuse';
  moves: 'all' | 'own';
  retentionDays?: number;
  /** The address at which people reach the console, with no slash at its end. */
  publicUrl?: string;
  auditRetentionDays?: number;
  notify?: readonly Receiver[];
  artifacts?: S3Settings;
  /** Without this, a template that needs workers cannot start. */
  temporal?: TemporalSettings;
  limits: Limits;
  logger: Logger;
  clock: Clock;
  secret: SecretSource;
  /** The folder that secrets are read from, as an absolute path. A sandbox hides it. */
  secretsDir?: string;
  inspect?: Inspect;
  /** Only generated tests set this. */
  evaluator?: Evaluator;
  /** The bodies are stand-ins that touch no files, so `unchanged` has none to record or compare. */
  hasStubBodies?: boolean;
}

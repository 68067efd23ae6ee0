// What a worker and the server send each other over HTTP. The server trusts none of it, so it parses every request.

import { createRequire } from 'node:module';
import { z } from 'zod';
import { isObject, type Json, type JsonObject } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import type { Match } from '../../machines/lookup.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import { queueName } from '../../machines/template/placement.ts';
import type { CallRequest } from '../call/request.ts';
import type { TemporalAddress } from './temporal-settings.ts';

export const version: string = createRequire(import.meta.url)('runchart/package.json').version;

/** Another minor version may have fields, such as a sandbox's, that a worker would ignore without a word. */
export function isCompatible(other: string): boolean {
  const minorOf = (text: string): string => text.split('.', 2).join('.');
  return minorOf(other) === minorOf(version);
}

const anyJson = z.custom<Json>();
const anyObject = z.custom<JsonObject>(isObject);
const position = z.int().min(0);
const amount = z.number().min(0).max(1e15);
const name = z.string().min(1).max(200);
const upload = z.uuid().optional();

export const helloSchema = z.object({ version: z.string().max(50), queues: z.array(queueName).min(1).max(100) });

export interface Welcome {
  workspace: string;
  limits: Limits;
  temporal: TemporalAddress;
}

/** A worker makes `secret` for each call that it claims, and proves with it that the call is its own. */
export const ticketSchema = z.object({
  runId: z.string(),
  frame: z.string().max(200),
  step: position,
  call: position,
  secret: z.string().min(16).max(100),
});

export type Ticket = z.infer<typeof ticketSchema>;

export const claimSchema = z.object({
  ticket: ticketSchema,
  version: helloSchema.shape.version,
  worker: z.string().regex(/^[\w.-]{1,100}$/),
});

export interface ClaimedCall {
  request: CallRequest;
  /** The values of these secrets are masked in the call's output. */
  secrets: readonly string[];
  /** Earlier steps have left files in the call's folder, so the worker must say if that is gone. */
  expectsFolder: boolean;
  /** A checkout that a retry or a fork makes again takes this commit, whatever its `ref` means by now. */
  commit?: string;
  limits: Limits;
  suspendedStepTimeoutMs: number;
  /** This is the server's time. The deadlines of waits follow its clock. */
  now: number;
}

const output = z.discriminatedUnion('type', [
  z.object({ type: z.literal('log'), stream: z.enum(['stdout', 'stderr', 'log']), text: z.string() }),
  z.object({
    type: z.literal('progress'),
    progress: anyJson.refine((value) => JSON.stringify(value).length <= 16 * 1024),
  }),
  z.object({ type: z.literal('cost'), cents: amount, tokens: amount }),
  z.object({ type: z.literal('warning'), text: z.string().max(1000) }),
]);

const deadline = z.number().max(253402300799999).optional();
const wait = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('time'), deadline: deadline.unwrap() }),
  z.object({ kind: z.literal('event'), eventType: name, match: z.custom<Match>(isObject).optional(), deadline }),
  z.object({
    kind: z.literal('answer'),
    prompt: z.string().optional(),
    schema: z.custom<JsonSchema>().optional(),
    deadline,
  }),
  z.object({
    kind: z.literal('tasks'),
    ids: z.array(name),
    concurrency: z.int().min(1).optional(),
    failFast: z.boolean().optional(),
    deadline,
  }),
]);

const changedFile = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
  patch: z.string(),
  isCut: z.boolean(),
});

const end = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['interrupted', 'lostFiles']) }),
  z.object({
    type: z.literal('completed'),
    completion: z.object({ step: z.string(), writes: anyObject.optional(), route: z.string().optional(), upload }),
    endsRun: z.boolean(),
  }),
  z.object({
    type: z.literal('step.failed'),
    step: z.string(),
    error: z.string(),
    retry: z.boolean(),
    retryAfterMs: z.number().optional(),
    upload,
  }),
  z.object({
    type: z.literal('step.suspended'),
    step: z.string(),
    wait,
    writes: anyObject.optional(),
    memo: anyJson.optional(),
  }),
  z.object({
    type: z.literal('step.inspected'),
    step: z.string(),
    files: z.object({ gitFolder: z.string(), trees: z.record(z.string(), z.string()) }).optional(),
    diff: z
      .object({ type: z.literal('diff'), base: z.string(), files: z.array(changedFile), unlisted: position })
      .optional(),
  }),
]);

const spawn = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('task'), id: z.uuid(), request: anyObject }),
  z.object({ kind: z.literal('child'), id: z.uuid(), templateId: name, input: anyObject, dropAnswers: z.boolean() }),
]);

/** Batches are numbered from 1. The last has the call's `end`. */
export const reportSchema = z.object({
  ticket: ticketSchema,
  batch: z.int().min(1),
  output: z.array(output),
  end: end.optional(),
  spawns: z.array(spawn).default([]),
});

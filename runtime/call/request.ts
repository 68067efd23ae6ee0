// What goes into and comes out of one call of a body. The request and the response are JSON, so they can cross a network.

import type { Upload } from '../../machines/artifact.ts';
import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import type { StepRecord } from '../../machines/chart/context.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import type { Spawn } from '../../machines/chart/wait.ts';
import type { JsonObject } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import type { PipelineDefinition, PipelineStep } from '../../machines/template/model.ts';
import type { Body } from '../contract/body.ts';
import type { SecretSource } from '../contract/secrets.ts';
import type { AttemptResult } from '../core/attempt-result.ts';
import type { BoundStep } from '../core/bound-step.ts';
import { type ExpectedFiles, expectedFilesOf } from '../core/rules.ts';
import type { Run } from '../core/run.ts';
import { type Restore, restoreOf, shownUploadsOf } from '../core/step-artifacts.ts';
import { checkoutOf, type StepCheckout } from '../core/step-checkout.ts';
import type { Visible } from '../core/values.ts';
import { VisibleInFrame } from '../core/values.ts';
import type { CallArtifacts } from './artifacts/call-artifacts.ts';
import type { CallOutput } from './output.ts';

/** All that a body may know of its run, as of the commit that asked for the call. */
export interface CallRequest {
  runId: string;
  template: PipelineDefinition;
  /** The step to execute: as the template has it, as it was compiled, and how far it has got. */
  source: PipelineStep;
  step: IndexedStep;
  record: StepRecord;
  /** The key of the frame that the step is in. */
  frame: string;
  /** Within one process the state is passed as a `StateBag`, which spares a copy. It is serialised as a plain object. */
  visible: Visible | Visible<JsonObject>;
  dryRun: boolean;
  checkout?: StepCheckout;
  /** On a worker, the steps that are pinned together work in this folder inside the run's. */
  folder?: string;
  /** A call that inspects files compares them with these. */
  expectedFiles?: ExpectedFiles[];
  /** These are the steps whose artifacts the step restores, and the uploads in which a gate looks for those it shows. */
  restore?: Restore;
  shownUploads?: Upload[];
}

/** A task or child run that a body asked for. A child's template has not been looked up yet. */
export type SpawnRequest =
  | Extract<Spawn, { kind: 'task' }>
  | { kind: 'child'; id: string; templateId: string; input: JsonObject; dropAnswers: boolean };

export interface CallResponse {
  result: AttemptResult;
  /** The tasks and child runs to store with a result that suspends the step. */
  spawns: SpawnRequest[];
}

/** What the machine that executes a call provides. */
export interface CallHost {
  readonly bodies: ReadonlyMap<string, Body>;
  /** The engine's folder, as an absolute path. */
  readonly home: string;
  /** The folder that relative working folders start from. */
  readonly startedIn: string;
  readonly limits: Limits;
  readonly suspendedStepTimeoutMs: number;
  readonly secret: SecretSource;
  readonly secretsDir?: string;
  /** Takes the body's log, progress, cost and warnings. */
  readonly output: CallOutput;
  readonly artifacts: CallArtifacts;
  /** The bodies are stand-ins that touch no files, so there are none to store or restore. */
  readonly hasStubBodies?: boolean;
  /** Gives the signal that aborts when the call is stopped. */
  signal(): AbortSignal;
  /** Lets another call execute while this one waits for an outage to end. What it gives takes the slot back. */
  lendSlot?(): () => Promise<void>;
  now(): number;
  /** Publishes an event to the run's workspace. */
  publish(event: { type: string; data?: unknown }): Promise<void>;
}

/** A call while it executes. */
export interface Execution {
  request: CallRequest;
  host: CallHost;
  bound: BoundStep<Body>;
  visible: Visible;
  /** The tasks and child runs that the body has asked for so far. */
  spawns: SpawnRequest[];
}

export function callRequestOf(run: Run, instance: StepInstance, publicUrl?: string): CallRequest {
  const { identity, snapshot } = run;
  const { frame, step, record } = instance;
  const { id: runId, template } = identity;
  const { input, dryRun } = snapshot.context;
  const visible = new VisibleInFrame(identity, input, template.chart.viewFrom(snapshot, frame), publicUrl);
  return {
    runId,
    template: template.definition,
    source: template.sourceOf(step),
    step,
    record,
    frame,
    visible,
    dryRun,
    checkout: checkoutOf(run, instance),
    expectedFiles: record.inspecting && expectedFilesOf(run, instance),
    restore: restoreOf(run, instance),
    shownUploads: shownUploadsOf(run, instance),
  };
}

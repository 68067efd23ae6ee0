import { StateBag } from '../../machines/chart/state-bag.ts';
import { deepFreeze } from '../../machines/json.ts';
import type { StepResult } from '../contract/step-result.ts';
import { type AttemptResult, resultOfOutcome } from '../core/attempt-result.ts';
import { bindStep } from '../core/bound-step.ts';
import type { Visible } from '../core/values.ts';
import { restoreArtifacts } from './artifacts/restore.ts';
import { hasFiles } from './artifacts/step-folder.ts';
import { withShown } from './capture-shown.ts';
import { createContext } from './context.ts';
import { inspectFiles } from './inspect-files.ts';
import type { CallHost, CallRequest, CallResponse, Execution } from './request.ts';
import { maskedFailure, resultOfBody } from './result.ts';

/**
 * Executes a step's `run`, or its `resume` where its wait has ended, and checks what that returned. It reaches nothing
 * but `host`, so it can run on any machine that has the body. It never rejects: an error is a failed result.
 */
export async function executeCall(request: CallRequest, host: CallHost): Promise<CallResponse> {
  const { source, step } = request;
  const call: Execution = {
    request,
    host,
    bound: bindStep(step, source, host.bodies.get(source.bodyKey ?? '')),
    visible: revived(request.visible),
    spawns: [],
  };
  let result: AttemptResult;
  try {
    result = await (request.record.inspecting ? inspectFiles(call) : executeStep(call));
  } catch (error) {
    result = maskedFailure(call, error);
  }
  if (result.type === 'completed' && call.spawns.length > 0) {
    host.output.warn(`The step "${step.id}" did not wait for its tasks or child runs, so they never started`);
  }
  return { result, spawns: result.type === 'step.suspended' ? call.spawns : [] };
}

function revived(visible: CallRequest['visible']): Visible {
  if (visible.state instanceof StateBag) return visible as Visible;
  return { ...visible, input: deepFreeze(visible.input), state: StateBag.from(visible.state) };
}

function executeStep(call: Execution): Promise<AttemptResult> {
  const { artifacts, restore } = call.request.source.config;
  return (artifacts || restore) && hasFiles(call) ? executeWithArtifacts(call) : executeBody(call);
}

/** Restores before an attempt's first call, and stores after its last. Picomatch is loaded only for such a step. */
async function executeWithArtifacts(call: Execution): Promise<AttemptResult> {
  const { restore, record, source } = call.request;
  if (restore && !record.outcome) await restoreArtifacts(call, restore);
  const result = await executeBody(call).catch((error) => maskedFailure(call, error));
  const { artifacts: globs } = source.config;
  if (!globs || (result.type !== 'completed' && result.type !== 'step.failed')) return result;
  const { withArtifactsStored } = await import('./artifacts/store.ts');
  return withArtifactsStored(call, globs, result);
}

async function executeBody(call: Execution): Promise<AttemptResult> {
  const { bound, host } = call;
  const { body, problem } = bound;
  if (!body || problem) return maskedFailure(call, problem ?? 'Its body is not registered', false);
  const { outcome } = call.request.record;
  if (outcome && !bound.resumes) return resultOfOutcome(bound, outcome, host.limits);
  const context = createContext(call);
  let result: StepResult | undefined;
  try {
    result = await (outcome ? body.resume?.(context, structuredClone(outcome)) : body.run(context));
  } catch (error) {
    // The step's error has only the message. The log masks secrets as that does.
    if (error instanceof Error && error.stack) host.output.log(error.stack);
    throw error;
  }
  const checked = resultOfBody(call, result);
  return checked.type === 'step.suspended' ? withShown(call, context, checked) : checked;
}

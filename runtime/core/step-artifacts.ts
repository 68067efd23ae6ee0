// Decides which of a run's uploads a step restores or shows, from the template and from how far the run has got.
import type { Upload } from '../../machines/artifact.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { uploadsSeenFrom } from '../../machines/chart/uploads.ts';
import { shownArtifactsOf } from '../../machines/template/approval.ts';
import { StepOrder } from '../../machines/template/artifacts.ts';
import type { Run } from './run.ts';

export interface Restore {
  /** With `hasFailed`, the step has failed, or a block around it has. */
  steps: { stepId: string; uploads: Upload[]; hasFailed: boolean }[];
  /** A handler runs whatever has become of the steps before it, so it makes do with what they have stored. */
  isForHandler: boolean;
}

export function restoreOf({ identity, snapshot }: Run, { frame, step }: StepInstance): Restore | undefined {
  const ids = identity.template.sourceOf(step).config.restore;
  if (!ids) return undefined;
  const { chart } = identity.template;
  const { scopes } = chart;
  const view = chart.viewFrom(snapshot, frame);
  const blocks = scopes.chainOf(frame).flatMap((key) => scopes.parentOf(key)?.step ?? []);
  return {
    steps: [...new Set(ids)].map((stepId) => ({
      stepId,
      uploads: uploadsSeenFrom(scopes, snapshot, frame, stepId),
      hasFailed: view.locate(stepId).some(({ record }) => record.status === 'failed'),
    })),
    isForHandler: [step, ...blocks].some(({ handler }) => handler),
  };
}

export function shownUploadsOf({ identity, snapshot }: Run, { frame, step }: StepInstance): Upload[] | undefined {
  const { template } = identity;
  if (shownArtifactsOf(template.sourceOf(step)).length === 0) return undefined;
  const storers = template.scopes.flatMap(({ all }) => all.filter(({ config }) => config.artifacts));
  // Version 0.1.0 stored any extra and had no artifacts, so the `show` of such a template means something else.
  if (storers.length === 0) return undefined;
  const order = new StepOrder(template.scopes);
  return storers
    .filter(({ id }) => order.comesEarlier(id, step.id))
    .flatMap(({ id }) => uploadsSeenFrom(template.chart.scopes, snapshot, frame, id));
}

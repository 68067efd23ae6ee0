import { findStep, type StepsById } from './graph.ts';
import type { Report } from './report.ts';
import type { ReadScope, ReadStep } from './step.ts';
import { stepsWithin } from './step-tree.ts';
import { show } from './wording.ts';
import { at, atKey } from './written.ts';

/** Checks the handlers of a template and of its blocks, and every `undoes`. */
export function checkHandlers(root: ReadScope, byId: StepsById, templateReport: Report): void {
  const steps = stepsWithin(root);
  const scopes = [root, ...steps.flatMap(({ inner }) => inner ?? [])];
  const lists = scopes.flatMap((scope) => [scope.onFailure, scope.finally]);
  const handlers = new Set(lists.flat());
  const inHandlers = new Set([...handlers].flatMap((read) => (read.inner ? [read, ...stepsWithin(read.inner)] : read)));
  for (const { step, config } of steps.filter((read) => read.step.config.undoes !== undefined && !handlers.has(read))) {
    const message = 'only a handler has undoes. Move this step under onFailure or finally.';
    templateReport.aboutStep(step.id).error('schema', message, atKey(at(config, 'undoes')));
  }
  for (const list of lists) {
    const undoneBy = new Map<string, string>();
    for (const handler of list) {
      const { id, config } = handler.step;
      const report = templateReport.aboutStep(id);
      checkPlace(handler, report);
      if (config.undoes === undefined) continue;
      const place = at(handler.config, 'undoes');
      const undone = findStep({ id: config.undoes, place }, byId, report);
      const earlier = undoneBy.get(config.undoes);
      if (undone && (inHandlers.has(undone) || ['trigger', 'terminal'].includes(undone.step.kind))) {
        const what = inHandlers.has(undone) ? 'belongs to a handler' : `is a ${undone.step.kind}`;
        report.error(
          'schema',
          `undoes must name a step that does the run's work, and ${show(config.undoes)} ${what}.`,
          place,
        );
      } else if (earlier !== undefined) {
        const message = `it is skipped once ${show(earlier)} has undone ${show(config.undoes)}. Put both under the steps of one handler.`;
        report.warn('dead-step', message, place);
      }
      undoneBy.set(config.undoes, earlier ?? id);
    }
  }
}

function checkPlace({ step, written, mentions: [mention] }: ReadStep, report: Report): void {
  if (['trigger', 'terminal', 'join'].includes(step.kind)) {
    report.error('schema', `a handler cannot be a ${step.kind}. Remove kind.`, at(written, 'kind'));
  }
  if (mention) {
    const message = `handlers run in the order of their list, so one cannot follow ${show(mention.id)}. Remove the edge. To depend on a step, write undoes or if.`;
    report.error('schema', message, mention.place);
  }
}

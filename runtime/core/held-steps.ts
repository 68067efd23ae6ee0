import type { RunEvent } from '../../machines/chart/events.ts';
import { frameIn, type RunSnapshot } from '../../machines/chart/frame.ts';
import type { ScopeTree } from '../../machines/chart/scope-tree.ts';
import { own } from '../../machines/json.ts';

/**
 * A fork may keep steps that followed an approval, and ask for that approval again. Those steps rest on the earlier
 * decision, so the fork must fail if the gate now ends in any other way. This gives the error, if the event would do that.
 */
export function contradictionOf(
  scopes: ScopeTree,
  run: RunSnapshot,
  event: RunEvent,
  frame: string,
): string | undefined {
  const fails = event.type === 'step.failed' || (event.type === 'timer.fired' && event.timer === 'timeout');
  const endings = event.type === 'step.done' ? event.results : fails ? [{ step: event.step, route: undefined }] : [];
  for (const { step, route } of endings) {
    const earlier = scopes
      .chainOf(frame)
      .flatMap((key) => frameIn(run, key)?.context.steps ?? [])
      .map(({ heldFor }) => heldFor && own(heldFor, step))
      .find((decision) => decision !== undefined);
    if (earlier === undefined) continue;
    const { index, block } = scopes.of(frame).steps.get(step);
    const decision = route ?? frameIn(run, frame)?.context.steps[index]?.decision ?? null;
    if (block || (!fails && decision === earlier)) continue;
    const cause =
      event.type === 'step.failed' ? event.error : fails ? 'It timed out' : `The decision was "${decision}"`;
    return `This fork keeps steps that followed the approval at "${step}", which was not given again. ${cause}`;
  }
  return undefined;
}

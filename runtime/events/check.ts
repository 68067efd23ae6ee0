import type { OutsideEvent } from '../../machines/chart/wait.ts';
import { issuesInWords, RunchartError } from '../../machines/errors.ts';
import type { JsonObject } from '../../machines/json.ts';
import { safeParse } from '../../machines/safe-parse.ts';
import type { GivenEvent } from '../contract/plugin.ts';
import { readEvent } from '../outside-values.ts';
import type { Settings } from '../settings.ts';

/** Gives an event in the form in which it is published. A known event must fit its schema, and gains `workspace_id`. */
export function checkEvent({ limits, plugins }: Settings, workspace: string, given: GivenEvent): OutsideEvent {
  const event = readEvent(given, limits);
  const { type, data } = event;
  const declared = plugins.events.get(type);
  if (!declared) return event;
  const { error } = safeParse(declared.data, data ?? {}, {
    error: ({ input }) => (input === undefined ? 'Required' : undefined),
  });
  if (!error) return { type, data: { ...(data as JsonObject), workspace_id: workspace } };
  throw new RunchartError('invalid-input', `The event "${type}" has wrong data. ${issuesInWords(error, ['data'])}`);
}

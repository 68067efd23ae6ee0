import { overlaps } from '../lookup.ts';
import { placeholdersIn } from '../placeholders.ts';
import { show } from '../template/wording.ts';
import { allows, type Finding } from './finding.ts';
import type { CheckModel } from './model.ts';
import { type EventKeys, startsOf } from './starts.ts';

/** Reports `missing-key` for each part of `concurrency.key` that some way of starting the run does not supply. */
export function missingConcurrencyKey({ root, definition }: CheckModel, events: EventKeys): Finding[] {
  if (!definition.concurrency) return [];
  const starts = startsOf(root, definition, events).filter(({ entry }) => !allows(entry, 'missing-key'));
  return placeholdersIn(definition.concurrency.key).flatMap(({ key, optional }): Finding[] => {
    const lacking = starts.find(({ keys }) => keys && ![...keys].some((each) => overlaps(each, key)));
    if (optional || !lacking) return [];
    const message =
      `concurrency.key reads ${show(key)}, which may be absent when ${lacking.text}. Such a start is refused. ` +
      `Make it a required input, or write {{${key}?}}.`;
    const place: Finding['place'] = { path: ['concurrency', 'key'] };
    return [{ issue: { severity: 'warning', code: 'missing-key', message, path: [] }, place }];
  });
}

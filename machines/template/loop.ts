// Reads the fields that make a step a loop: `each`, with those beside it, and `repeat`.
import { isObject, type Json } from '../json.ts';
import { type Limits, overLimit } from '../limits.ts';
import { parsePlaceholders } from '../placeholders.ts';
import { compact, readFields, readValue } from './fields.ts';
import type { Each, Repeat, UntilCondition } from './model.ts';
import type { Report } from './report.ts';
import { itemKey, repeatSchema, untilConditionSchema } from './schema.ts';
import { describe, pathText } from './wording.ts';
import { at, atKey, isGiven, itemsOf, membersOf, type Path, type Written } from './written.ts';

/** Returns a step's `each`. One that is wrong is reported and still returned, so that the step is checked as a block. */
export function readEach(step: Written, limits: Limits, report: Report): Each | undefined {
  const each = at(step, 'each');
  if (!isGiven(each)) return undefined;
  const counts = isObject(each.value) ? readMatrix(step, report) : [countItems(each, ['each'], report)];
  const count = counts.reduce((product, factor) => product * factor, 1);
  if (count > limits.items) report.error('limit', overLimit(`The number of items, ${count},`, 'items', limits), each);
  return each.value as Each;
}

/** Returns the length of each list of a matrix. */
function readMatrix(step: Written, report: Report): number[] {
  const lists = membersOf(at(step, 'each'));
  if (lists.length === 0) report.error('schema', 'a matrix needs at least one key with a list.', at(step, 'each'));
  if (isGiven(at(step, 'as'))) {
    report.error(
      'schema',
      'as does nothing beside a matrix, whose keys name its values. Remove it.',
      atKey(at(step, 'as')),
    );
  }
  return lists.map(([key, list]) => {
    readValue(itemKey, { ...atKey(list), value: key, otherReading: undefined }, ['each', key], report);
    if (['include', 'exclude'].includes(key) && itemsOf(list).some(({ value }) => isObject(value))) {
      const remedy = 'Leave combinations out with an if on a step inside the block, or give each a list of objects.';
      report.error('schema', `a matrix has no ${key}. ${remedy}`, atKey(list));
    }
    return countItems(list, ['each', key], report);
  });
}

/** The length of a placeholder's list is known only in a run, so it counts as one here. */
function countItems(list: Written, name: Path, report: Report): number {
  if (Array.isArray(list.value)) return list.value.length;
  if (!isOnePlaceholder(list.value)) {
    const wanted = 'a list, or one placeholder that holds a list, such as "{{files}}"';
    report.error('schema', `${pathText(name)} must be ${wanted}, not ${describe(list.value)}.`, list);
  }
  return 1;
}

function isOnePlaceholder(value: Json | undefined): boolean {
  const [only, ...others] = typeof value === 'string' ? parsePlaceholders(value) : [];
  return typeof only === 'object' && only.source !== 'secret' && others.length === 0;
}

/** Returns a step's `repeat`, with `until` as a list. A condition that is wrong is reported and left out. */
export function readRepeat(step: Written, limits: Limits, report: Report): Repeat | undefined {
  const written = at(step, 'repeat');
  if (!isGiven(written)) return undefined;
  const { max, delayMs } = readFields(repeatSchema, written, ['repeat'], report, ['until']);
  if (max !== undefined && max > limits.rounds) {
    report.error('limit', overLimit(`repeat.max, ${max},`, 'rounds', limits), at(written, 'max'));
  }
  const conditions = untilPlaces(step);
  if (conditions.length === 0 && isObject(written.value)) {
    const message = 'repeat.until is required: an expression, { step, route }, or a list of those.';
    report.error('schema', message, at(written, 'until'));
  }
  const until = conditions.flatMap((place): UntilCondition[] => {
    const condition = readValue(untilConditionSchema, place, ['repeat', 'until'], report);
    if (typeof condition !== 'object') return condition === undefined ? [] : [condition];
    return [compact({ step: condition.step, route: condition.route?.toString() })];
  });
  return compact({ until, max, delayMs });
}

/** Returns the conditions of a step's `until` as they are written. */
export function untilPlaces(step: Written): Written[] {
  const until = at(step, 'repeat', 'until');
  return Array.isArray(until.value) ? itemsOf(until) : [until].filter(isGiven);
}

/** Returns each condition that was read, with its place. If some were wrong, the place is that of the whole list. */
export function placedConditions({ until }: Repeat, step: Written): [UntilCondition, Written][] {
  const places = untilPlaces(step);
  const whole = at(step, 'repeat', 'until');
  return until.map((condition, index) => [condition, (places.length === until.length && places[index]) || whole]);
}

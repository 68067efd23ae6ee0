import type { CelEnv, CelFunc, CelList, CelValue } from '@bufbuild/cel';
import { didYouMean, show } from '../template/wording.ts';
import type { CostMeter } from './cost.ts';
import { library } from './library.ts';
import { textFunctions } from './text.ts';
import { describeValue, typeOf } from './values.ts';

/** This is what the functions need to know about the evaluation that calls them. */
export interface Evaluation {
  meter: CostMeter;
  read(name: string): CelValue;
}

/** Returns CEL's standard functions, arithmetic on mixed numbers, and the functions that rewrite.ts calls. */
export function createEnvironment(current: () => Evaluation): CelEnv {
  const { celEnv } = library();
  const standard = celEnv();
  const onText = textFunctions(() => current().meter);
  return celEnv({ funcs: [...onText, ...arithmetic(), ...lookups(current), ...metered(current, standard)] });
}

/** JSON's numbers are all doubles to CEL, which would refuse `count + 1`. */
function arithmetic(): CelFunc[] {
  const { celFunc, CelScalar } = library();
  const { INT, DOUBLE } = CelScalar;
  const operators: Record<string, (left: number, right: number) => number> = {
    '_+_': (left, right) => left + right,
    '_-_': (left, right) => left - right,
    '_*_': (left, right) => left * right,
    '_/_': (left, right) => left / right,
    '_%_': (left, right) => left % right,
  };
  return Object.entries(operators).flatMap(([name, operate]) => {
    const calculate = (left: number | bigint, right: number | bigint): number => {
      const result = operate(Number(left), Number(right));
      if (!Number.isFinite(result)) throw new Error(`${left} ${name[1]} ${right} is not a number`);
      return result;
    };
    return [
      celFunc(name, [INT, DOUBLE], DOUBLE, calculate),
      celFunc(name, [DOUBLE, INT], DOUBLE, calculate),
      celFunc(name, [DOUBLE, DOUBLE], DOUBLE, calculate),
    ];
  });
}

function lookups(current: () => Evaluation): CelFunc[] {
  const { celFunc, CelScalar, isCelMap } = library();
  const { BOOL, DYN, STRING } = CelScalar;
  return [
    celFunc('@read', [STRING], DYN, (name) => current().read(name)),
    celFunc('@member', [DYN, DYN], DYN, memberOf),
    celFunc('@has', [DYN, STRING], BOOL, (parent, key) => {
      if (parent === null || isCelMap(parent)) return parent?.get(key) !== undefined;
      throw new Error(`${describeValue(parent)} has no keys, so it cannot have ${show(key)}`);
    }),
    celFunc('@boolean', [DYN], BOOL, (value) => {
      if (typeof value === 'boolean') return value;
      throw new Error(`each side of && and || must be true or false, not ${describeValue(value)}`);
    }),
  ];
}

/** A part of null is null, as a placeholder that reaches into a skipped step's output renders empty. */
function memberOf(parent: CelValue, key: CelValue): CelValue {
  const { isCelList, isCelMap } = library();
  if (parent === null) return null;
  const index = typeof key === 'bigint' ? Number(key) : key;
  let member: CelValue | undefined;
  if (isCelList(parent) && typeof index === 'number') member = Number.isInteger(index) ? parent.get(index) : undefined;
  if (isCelMap(parent) && key !== null && typeof key !== 'object') member = parent.get(key);
  if (member !== undefined) return member;
  const hint = isCelMap(parent) ? didYouMean(key, [...parent.keys()].map(String)) : '';
  const place = isCelMap(parent) ? '' : ` in ${describeValue(parent)}`;
  throw new Error(`there is no ${typeof index === 'number' ? 'index' : 'key'} ${show(index)}${place}.${hint}`);
}

function metered(current: () => Evaluation, standard: CelEnv): CelFunc[] {
  const { celFunc, CelScalar, celList, isCelError, isCelList, isCelMap, listType } = library();
  const { BOOL, DOUBLE, DYN, STRING } = CelScalar;
  const LIST = listType(DYN);
  const callStandard = (name: string, target: CelValue | undefined, args: CelValue[]): boolean => {
    const result = standard.funcs.find(name)?.call(0, target, args);
    if (isCelError(result)) throw result;
    if (result === undefined) throw new Error(`it cannot look for ${args.map(describeValue).join(' in ')}`);
    return result === true;
  };
  const accumulated = new WeakMap<CelList, CelValue[]>();
  return [
    celFunc('@operand', [STRING, DYN], DYN, (name, value) => {
      const { meter } = current();
      meter.chargeText(value);
      if (name === '_+_' && isCelList(value)) meter.charge(value.size);
      // Reading a whole number takes more than linear time in its digits.
      if ((name === 'int' || name === 'uint') && typeof value === 'string') meter.charge(value.length * 4);
      // The methods of a timestamp, such as `getHours`, look up a time zone, which is slow.
      if (name.startsWith('get')) meter.charge(500);
      return value;
    }),
    celFunc('@range', [DYN], DYN, (value) => {
      if (!isCelList(value) && !isCelMap(value)) throw new Error(`it cannot go through ${describeValue(value)}`);
      current().meter.charge(value.size);
      return value;
    }),
    celFunc('@iterate', [DOUBLE, DYN, BOOL], BOOL, (cost, _accumulator, goesOn) => {
      current().meter.charge(cost);
      return goesOn;
    }),
    // The library's own `map` and `filter` nest a list in a list for each item, which overflows the stack.
    celFunc('@append', [DYN, DYN], DYN, (soFar, added) => {
      if (!isCelList(soFar) || !isCelList(added)) return (soFar as bigint) + (added as bigint);
      const items = accumulated.get(soFar) ?? [];
      items.push(...added);
      const list = celList(items);
      accumulated.set(list, items);
      return list;
    }),
    celFunc('_+_', [LIST, LIST], LIST, (left, right) => [...left, ...right]),
    celFunc('@matches', [DYN, STRING], BOOL, (text, pattern) => {
      if (typeof text !== 'string') throw new Error(`matches needs text, not ${describeValue(text)}`);
      current().meter.chargeMatch(text, pattern);
      return callStandard('matches', text, [pattern]);
    }),
    celFunc('@compare', [STRING, DYN, DYN], BOOL, (name, left, right) => {
      const { meter } = current();
      if (name !== '@in') {
        expectComparable(left, [right]);
        if (left !== null && right !== null) meter.chargeWhole(left);
      } else if (isCelMap(right) && typeof left === 'string') {
        // The library takes a key whose value is null for a missing one.
        return right.get(left) !== undefined;
      } else if (isCelMap(right)) {
        // The library looks for a number by going through every key.
        meter.charge(right.size);
      } else if (isCelList(right)) {
        meter.chargeWhole(right);
        expectComparable(left, [...right]);
      }
      return callStandard(name, undefined, [left, right]);
    }),
  ];
}

/** In plain CEL `"3" == 3` is false. Here it is an error, since a script's output is text and looks like a number. */
function expectComparable(value: CelValue, candidates: readonly CelValue[]): void {
  const others = candidates.filter((other) => other !== null);
  const [first] = others;
  if (value === null || first === undefined) return;
  const type = typeOf(value);
  if (others.some((other) => typeOf(other) === type)) return;
  const remedy = 'Convert one side with int(), double(), bool() or string()';
  throw new Error(`it compares ${describeValue(value)} with ${describeValue(first)}. ${remedy}`);
}

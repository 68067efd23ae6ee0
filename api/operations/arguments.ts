// Converts between a method's arguments and its operation's input.

import { issuesInWords, RunchartError } from '../../machines/errors.ts';
import { isObject } from '../../machines/json.ts';
import { safeParse } from '../../machines/safe-parse.ts';
import type { Operation } from '../../runtime/contract/operation.ts';

type Fields = Record<string, unknown>;

/** Gathers a method's arguments into one object, which has not been checked against the input's schema yet. */
export function inputOf({ input, positional }: Operation, args: unknown[]): Fields {
  // A method with no options, or with only these two, ignores further arguments such as the index that `map` passes.
  const names = Object.keys(input.shape).filter((name) => !positional.includes(name));
  const takesOptions = names.some(
    (name) => !['actor', 'idempotencyKey'].includes(name) || isObject(args[positional.length]),
  );
  const options = (takesOptions ? args[positional.length] : undefined) ?? {};
  if (!isObject(options)) throw wrong('options', `Expected an object, and found ${typeof options}`);
  const repeated = positional.find((field) => Object.hasOwn(options, field));
  if (repeated) throw wrong('options', `Unrecognized key: "${repeated}"`);
  return Object.fromEntries([...Object.entries(options), ...positional.map((field, index) => [field, args[index]])]);
}

/** The reverse of `inputOf`. */
export function argumentsOf({ positional }: Pick<Operation, 'positional'>, input: Fields): unknown[] {
  const options = Object.entries(input).filter(([field]) => !positional.includes(field));
  return [...positional.map((field) => input[field]), Object.fromEntries(options)];
}

/** Parses a method's arguments, or refuses them with the name of the first argument that is wrong. */
export function parseArguments(operation: Operation, args: unknown[], defaults: Fields = {}): Fields {
  const input = inputOf(operation, args);
  for (const [field, value] of Object.entries(defaults)) input[field] ??= value;
  const { data, error } = safeParse(operation.input, input);
  if (!error) return data;
  const field = operation.positional.find((each) => each === error.issues[0]?.path[0]);
  if (field === undefined) throw wrong('options', issuesInWords(error));
  const own = safeParse(operation.input.shape[field], args[operation.positional.indexOf(field)]);
  throw wrong(field, issuesInWords(own.error ?? error));
}

function wrong(argument: string, reason: string): RunchartError {
  return new RunchartError('invalid-input', `Wrong ${argument}. ${reason}`);
}

import { z } from 'zod';
import type { CommandEntry } from '../../machines/commit.ts';
import { RunchartError } from '../../machines/errors.ts';
import { type Caller, type Scope, scopes } from './caller.ts';
import type { Callable, OperationRoute } from './operation-route.ts';

/** The second argument of a handler. */
export interface OperationContext<Service = unknown> {
  /** What the operation's owner works with, such as a plugin's service. */
  service: Service;
  /** The name of the workspace that the call is for. */
  workspace: string;
  /** Who sent the HTTP request. It is undefined when the host program calls the method itself. */
  caller: Caller | undefined;
  /** @internal An operation that `isOneCommand` passes this on with its command. */
  auditEntry?: CommandEntry;
}

/** A method always rejects instead of throwing, so its result is a promise unless it is a stream. */
type MethodResult<Result> = 0 extends 1 & Result
  ? Promise<Result>
  : [Result] extends [AsyncIterable<infer Item>]
    ? AsyncIterable<Item>
    : Promise<Awaited<Result>>;

type NoInput = z.ZodObject<Record<never, never>>;
type FieldOf<Input extends z.ZodObject> = keyof Input['shape'] & string;
type RouteOf<Input extends z.ZodObject, Result> = OperationRoute<
  NoInfer<z.input<Input>>,
  NoInfer<MethodResult<Result>>
>;

export interface OperationDefinition<Service, Name, Input extends z.ZodObject, Positional, Result> {
  /** The name of the method. */
  name: Name;
  /** One line for the OpenAPI document. */
  summary: string;
  /** The scope that a token needs to call the route. */
  scope: Scope;
  /** Whether a call can change anything. The default is true, unless the scope is `read` or the route is a GET. */
  mutates?: boolean;
  /** All that a caller gives, as the fields of one object. */
  input?: Input;
  /** The method takes these fields as its first arguments, and an object with the other fields as its last. */
  positional?: Positional;
  /** Describes the response in the OpenAPI document. Leave it out if the handler returns nothing. */
  output?: z.ZodType;
  /** Where the method is: on every workspace (the default), on the engine alone, or nowhere, which leaves the route. */
  methodOn?: 'workspace' | 'engine' | 'none';
  /** Does the work. An `async function*` makes a method that gives a stream. */
  handler(input: z.output<Input>, context: OperationContext<Service>): Result;
  /** Without a route, the operation is only a method. Write this after `handler`, so that `serve` knows the result. */
  http?: RouteOf<Input, Result> | RouteOf<Input, Result>[];
}

/** Any operation whose handler takes this service. */
export interface Operation<Service = never> {
  name: string;
  summary: string;
  scope: Scope;
  mutates: boolean;
  input: z.ZodObject;
  positional: readonly string[];
  output?: z.ZodType;
  methodOn: 'workspace' | 'engine' | 'none';
  handler: (input: never, context: OperationContext<Service>) => unknown;
  routes: readonly OperationRoute[];
}

type RestArgument<Rest> = [Rest[keyof Rest]] extends [never]
  ? []
  : Partial<Rest> extends Rest
    ? [options?: Rest]
    : [fields: Rest];

type Arguments<Input, Positional extends readonly string[]> = [
  ...{ [Index in keyof Positional]: Input[Positional[Index] & keyof Input] },
  ...RestArgument<Omit<Input, Positional[number]>>,
];

/** An operation that remembers its types, so that its method can be typed. */
export type TypedOperation<Service, Name, Input, Positional extends readonly string[], Result> = Operation<Service> &
  Callable<Input, Result> & { name: Name; types?: { method: (...args: Arguments<Input, Positional>) => Result } };

/** The methods that a list of operations gives. */
export type MethodsOf<Operations extends readonly { name: string; types?: { method: unknown } }[]> = {
  [Each in Operations[number] as Each['name']]: NonNullable<Each['types']>['method'];
};

/** `defineOperation` with a fixed service: `const operation: DefineOperation<Notes> = defineOperation`. */
export type DefineOperation<Service> = <
  const Name extends string,
  Result,
  Input extends z.ZodObject = NoInput,
  const Positional extends readonly FieldOf<Input>[] = [],
>(
  definition: OperationDefinition<Service, Name, Input, Positional, Result>,
) => TypedOperation<Service, Name, z.input<Input>, Positional, MethodResult<Result>>;

/**
 * Declares an operation. The library method, the HTTP route, its OpenAPI entry and the remote client's call all derive
 * from this one declaration.
 *
 * @example
 * const renameNote = defineOperation({
 *   name: 'renameNote', // workspace.renameNote(id, { title })
 *   summary: 'Rename a note',
 *   scope: 'run',
 *   input: z.strictObject({ id: z.string(), title: z.string() }),
 *   positional: ['id'],
 *   output: z.object({ id: z.string(), title: z.string() }),
 *   handler: ({ id, title }, { service, workspace }: OperationContext<Notes>) => service.rename(workspace, id, title),
 *   http: { method: 'patch', path: '/v1/notes/{id}' },
 * });
 */
export function defineOperation<
  Service,
  const Name extends string,
  Result,
  Input extends z.ZodObject = NoInput,
  const Positional extends readonly FieldOf<Input>[] = [],
>(
  definition: OperationDefinition<Service, Name, Input, Positional, Result>,
): TypedOperation<Service, Name, z.input<Input>, Positional, MethodResult<Result>> {
  const { name, summary, scope, output, handler, positional = [], methodOn = 'workspace' } = definition;
  const input = definition.input ?? z.strictObject({});
  const routes = [definition.http ?? []].flat() as OperationRoute[];
  const mutates = definition.mutates ?? !(scope === 'read' || routes[0]?.method === 'get');
  const operation = { name, summary, scope, mutates, input, positional, output, methodOn, handler, routes };
  const fault = faultOf(operation);
  if (fault) throw new RunchartError('invalid-input', `The operation ${JSON.stringify(name)} ${fault}`);
  return operation;
}

/** The names of the parameters in a route's path. */
export function pathParameters(path: string): string[] {
  return path.match(/(?<=\{)\w+(?=\})/g) ?? [];
}

/** Finds the mistakes that the compiler does not catch, or that a plugin in JavaScript can make. */
function faultOf({ name, scope, input, positional, handler, routes }: Operation): string | undefined {
  if (typeof name !== 'string' || !/^[a-z]\w*$/i.test(name)) return 'needs a name that can be the name of a method';
  if (!scopes.some((each) => each === scope)) return `needs a scope, which is one of ${scopes.join(', ')}`;
  if (typeof handler !== 'function') return 'needs a function as its handler';
  if (!input.shape) return 'needs a zod object as its input';
  const fromPaths = routes.flatMap(({ path, serve }) => (serve ? [] : pathParameters(path)));
  const unknown = [...positional, ...fromPaths].find((field) => !Object.hasOwn(input.shape, field));
  return unknown && `has no field "${unknown}" in its input, but names it in its path or in "positional"`;
}

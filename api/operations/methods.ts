import { RunchartError } from '../../machines/errors.ts';
import type { Caller } from '../../runtime/contract/caller.ts';
import type { Operation, OperationContext } from '../../runtime/contract/operation.ts';
import { asRefusal, engineClosed } from '../../runtime/refusals.ts';
import { parseArguments } from './arguments.ts';

export type Method = (...args: unknown[]) => unknown;

/** An operation with the service that its handler is given. */
export interface BoundOperation {
  operation: Operation;
  service: unknown;
}

export function bindOperations<Service>(operations: readonly Operation<Service>[], service: Service): BoundOperation[] {
  return operations.map((operation) => ({ operation, service }));
}

/** Whom and which workspace a set of methods acts for. */
export interface MethodTarget {
  workspace: string;
  caller?: Caller;
  isClosing(): boolean;
}

/** Makes the library's methods. Every call of an operation passes through one of these, from HTTP too. */
export function createMethods(operations: readonly BoundOperation[], target: MethodTarget): Record<string, Method> {
  const methods: Record<string, Method> = {};
  for (const bound of operations) methods[bound.operation.name] = createMethod(bound, target);
  return methods;
}

function createMethod({ operation, service }: BoundOperation, { workspace, caller, isClosing }: MethodTarget): Method {
  const call = (args: unknown[]): unknown => {
    if (isClosing()) throw engineClosed();
    // `bindOperations` has matched the service to the handler, and the input's schema gives what the handler takes.
    const context = { service, workspace, caller } as OperationContext<never>;
    return operation.handler(parseArguments(operation, args) as never, context);
  };
  const refusalOf = (error: unknown): unknown =>
    isClosing() && !(error instanceof RunchartError) ? engineClosed() : asRefusal(error);

  if (isStream(operation)) {
    return async function* (...args) {
      try {
        yield* call(args) as AsyncIterable<unknown>;
      } catch (error) {
        throw refusalOf(error);
      }
    };
  }
  return async (...args) => {
    try {
      return await call(args);
    } catch (error) {
      throw refusalOf(error);
    }
  };
}

export function isStream({ handler }: Operation): boolean {
  return handler.constructor.name === 'AsyncGeneratorFunction';
}

/** The key of what the HTTP app needs from a workspace or an engine, beyond its public interface. */
export const internals = Symbol('runchart.internals');

export interface Internals {
  /** The engine's own operations and those of its plugins. */
  operations: readonly Operation[];
  /** The methods of all these operations in this workspace, with the caller in their handlers' context. */
  methodsFor(caller: Caller): Record<string, Method>;
}

/** Gives undefined for an object that only imitates a workspace or an engine. */
export function internalsOf(workspace: object): Internals | undefined {
  return (workspace as { [internals]?: Internals })[internals];
}

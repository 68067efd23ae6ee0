import type { AuditRow } from '../../db/audit.ts';
import type { Database } from '../../db/database.ts';
import type { CommandEntry } from '../../machines/commit.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { AuditedChange, AuditLog, AuditSubject } from '../../runtime/audit-log.ts';
import type { Caller } from '../../runtime/contract/caller.ts';
import type { Operation, OperationContext } from '../../runtime/contract/operation.ts';
import type { SecretSource } from '../../runtime/contract/secrets.ts';
import { isName } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';
import { asRefusal, engineClosed } from '../../runtime/refusals.ts';
import { parseArguments } from './arguments.ts';
import { auditSubjectOf, isOneCommand, needsAuditEntry } from './audit-subject.ts';

type Fields = Record<string, unknown>;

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
  /** The name that is recorded for a call of the library that gives none. */
  actor?: string;
  audit: AuditLog;
  isClosing(): boolean;
}

/** Makes the library's methods. Every call of an operation passes through one of these, from HTTP too. */
export function createMethods(operations: readonly BoundOperation[], target: MethodTarget): Record<string, Method> {
  const methods: Record<string, Method> = {};
  for (const bound of operations) methods[bound.operation.name] = createMethod(bound, target);
  return methods;
}

function createMethod({ operation, service }: BoundOperation, target: MethodTarget): Method {
  const { workspace, caller, audit, isClosing } = target;
  const actorField = operation.routes[0]?.callerField;
  const parse = (args: unknown[]): Fields => {
    if (isClosing()) throw engineClosed();
    return parseArguments(operation, args, actorField && target.actor ? { [actorField]: target.actor } : {});
  };
  const handle = (input: Fields, auditEntry?: CommandEntry): unknown => {
    if (isClosing()) throw engineClosed();
    const context = { service, workspace, caller, ...(auditEntry && { auditEntry }) };
    // `bindOperations` has matched the service to the handler, and the input's schema gives what the handler takes.
    return operation.handler(input as never, context as OperationContext<never>);
  };
  const changeOf = (input: Fields): AuditedChange => {
    const actor = [caller?.name, actorField && input[actorField], target.actor].find(isName) ?? null;
    return { workspace, actor, operation: operation.name, ...auditSubjectOf(operation, input) };
  };
  const refusalOf = (error: unknown): unknown =>
    isClosing() && !(error instanceof RunchartError) ? engineClosed() : asRefusal(error);

  if (isStream(operation)) {
    return async function* (...args) {
      let entry: AuditRow | undefined;
      try {
        const input = parse(args);
        if (needsAuditEntry(operation)) entry = await audit.begin(changeOf(input));
        yield* handle(input) as AsyncIterable<unknown>;
        if (entry) await audit.complete(entry);
      } catch (error) {
        if (entry) await audit.fail(entry, error);
        throw refusalOf(error);
      }
    };
  }
  return async (...args) => {
    try {
      const input = parse(args);
      if (!needsAuditEntry(operation)) return await handle(input);
      const work = (entry?: CommandEntry): unknown => handle(input, entry);
      const describe = (result: unknown): AuditSubject => auditSubjectOf(operation, input, result);
      if (isOneCommand(operation)) return await audit.recordCommand(changeOf(input), work, describe);
      return await audit.record(changeOf(input), work, describe);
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
  node: Node;
  database: Database;
  audit: AuditLog;
  healthProblem(): string | undefined;
  publicUrl: string | undefined;
  secret: SecretSource;
  /** This is the first half of `close({ drainMs })`, during which a server still answers. */
  drain(drainMs: number): Promise<void>;
  /** Tells the engine how to find the project's file that a template of this workspace comes from. */
  setFileFinder(fileOf: (id: string) => string | undefined): void;
  /** The engine's own operations and those of its plugins. */
  operations: readonly Operation[];
  /** The methods of all these operations in this workspace, with the caller in their handlers' context. */
  methodsFor(caller: Caller): Record<string, Method>;
}

/** Gives undefined for an object that only imitates a workspace or an engine. */
export function internalsOf(workspace: object): Internals | undefined {
  return (workspace as { [internals]?: Internals })[internals];
}

import { z } from 'zod';
import { type DefineOperation, defineOperation } from '../../runtime/contract/operation.ts';
import { lookupId } from '../../runtime/contract/schemas.ts';
import type { Node } from '../../runtime/node/node.ts';

/** Declares one of the engine's own operations, whose handlers are given the engine's parts as their service. */
export const engineOperation: DefineOperation<Node> = defineOperation;

/** The input of an operation on one record. */
export const byId = z.strictObject({ id: lookupId });

/** A call that repeats an earlier one's key changes nothing, and gives what that one made. */
export const idempotencyKeyField = z.string().min(1).nullish();

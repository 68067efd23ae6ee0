// These types say what a template may hold, given its own ids and its bodies. The fields come from the loader's schemas.
import type { z } from 'zod';
import type { callPipeline } from '../../bodies/flow/call-pipeline.ts';
import type { condition } from '../../bodies/flow/condition.ts';
import type { sleep } from '../../bodies/flow/sleep.ts';
import type { waitForEvent } from '../../bodies/flow/wait-for-event.ts';
import type { request } from '../../bodies/http/request.ts';
import type { ask } from '../../bodies/human/ask.ts';
import type { BuiltInBodyKeys } from '../../bodies/keys.ts';
import type { bashScript } from '../../bodies/shell/bash-script.ts';
import type { run } from '../../bodies/shell/run.ts';
import type {
  commonExtrasSchema,
  configSchema,
  inputSchema,
  stepSchema,
  templateSchema,
} from '../../machines/template/schema.ts';
import type { impliedBodies } from '../../machines/template/step-fields.ts';
import type { Schema } from '../../machines/zod-schema.ts';

interface StandardBodies {
  'pipeline.run': typeof run;
  'pipeline.ask': typeof ask;
  'pipeline.bashScript': typeof bashScript;
  'pipeline.condition': typeof condition;
  'flow.callPipeline': typeof callPipeline;
  'flow.waitForEvent': typeof waitForEvent;
  'flow.sleep': typeof sleep;
  'http.request': typeof request;
}

type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;
type Fields<Of extends z.ZodType, Own> = Frozen<Omit<z.input<Of>, keyof Own>> & Own;

/** Gives `Shape`, in which every field that only `Given` has, at any depth, has an error message as its type. */
type Exact<Given, Shape> = Given extends z.ZodType
  ? Shape
  : Given extends readonly unknown[]
    ? Shape & { readonly [Index in keyof Given]: Exact<Given[Index], ItemOf<Shape>> }
    : Given extends object
      ? Shape & ([KeysOf<Shape>] extends [never] ? unknown : ExactFields<Given, Shape>)
      : Shape;
type ExactFields<Given, Shape> = {
  readonly [Key in keyof Given]: Key extends KeysOf<Shape>
    ? Given[Key] extends object
      ? Exact<Given[Key], FieldOf<Shape, Key>>
      : unknown
    : { unknownField: Key };
};
type KeysOf<Shape> = Shape extends readonly unknown[] ? never : Shape extends object ? keyof Shape : never;
type FieldOf<Shape, Key> = Shape extends object ? (Key extends keyof Shape ? Shape[Key] : never) : never;
type ItemOf<Shape> = unknown extends Shape ? unknown : Shape extends readonly (infer Item)[] ? Item : never;

type Lists = 'steps' | 'onFailure' | 'finally';
type Listed<Owner, List> = FieldOf<Owner, List> extends infer Steps ? ItemOf<Steps> : never;
type IdOf<Step> = Step extends { id: infer Id } ? Id : never;
type AllIds<Owner> = Owner extends object ? IdOf<Listed<Owner, Lists>> | AllIds<Listed<Owner, Lists>> : never;

/** Text whose value the compiler does not know is left to the check at saving. */
type OneOf<Given, Names> = string extends Given ? string : Names;

type BodyKeyOf<Step> = Step extends { bodyKey: infer Key }
  ? Key
  : (typeof impliedBodies)[keyof typeof impliedBodies & (keyof Step | KeysOf<FieldOf<Step, 'config'>>)];
type CommonExtras = z.input<z.ZodObject<(typeof commonExtrasSchema)['shape']>>;
type ExtrasOf<Body> = [Body] extends [never]
  ? Record<string, unknown>
  : FieldOf<Required<Body>, '~written'> extends { extras?: infer Extras }
    ? unknown extends Extras
      ? Record<string, unknown>
      : Extras extends Record<string, never>
        ? unknown
        : NonNullable<Extras>
    : Record<string, unknown>;
type BodyOf<Key, Bodies> = Key extends keyof Bodies ? Bodies[Key] : FieldOf<StandardBodies, Key>;

interface OwnConfig<Step, Ids, Bodies> {
  outputSchema?: Schema;
  undoes?: Ids;
  extras?: Frozen<CommonExtras & ExtrasOf<BodyOf<BodyKeyOf<Step>, Bodies>>>;
}

interface OwnStep<Step, Siblings, Ids, Bodies> extends OwnConfig<Step, Ids, Bodies> {
  bodyKey?: OneOf<FieldOf<Step, 'bodyKey'>, (typeof BuiltInBodyKeys)[keyof typeof BuiltInBodyKeys] | keyof Bodies>;
  after?: Siblings | readonly Siblings[];
  waitForStepIds?: readonly Siblings[];
  triggers?: readonly { sourceStepIds: readonly Siblings[]; routeKey?: string | number | boolean }[];
  repeat?: { until: Until<Ids> | readonly Until<Ids>[]; max?: number; delayMs?: number | string };
  config?: Fields<typeof configSchema, OwnConfig<Step, Ids, Bodies>>;
}
type Until<Ids> = string | { step: Ids; route?: string | number | boolean };

type CheckedStep<Step, Siblings, Ids, Bodies> = Exact<
  Omit<Step, Lists>,
  Fields<typeof stepSchema, OwnStep<Step, Siblings, Ids, Bodies>>
> &
  CheckedLists<Step, never, Ids, Bodies>;

/** `Implied` names the step that the loader adds to the list. */
type CheckedLists<Owner, Implied, Ids, Bodies> = {
  readonly [List in Lists & keyof Owner]: CheckedList<Owner[List], Implied | IdOf<ItemOf<Owner[List]>>, Ids, Bodies>;
};
type CheckedList<Steps, Siblings, Ids, Bodies> = {
  readonly [Index in keyof Steps]: CheckedStep<Steps[Index], Siblings, Ids, Bodies>;
};

interface OwnTemplate<Ids> {
  steps: readonly unknown[];
  inputs?: readonly Fields<typeof inputSchema, { schema?: Schema }>[];
  rules?: readonly { step: Ids; requires: { step: Ids; route?: string | number | boolean; unchanged?: boolean } }[];
}

/** A template is right if it is assignable to this type. */
export type CheckedTemplate<Template, Bodies> = Exact<
  Omit<Template, Lists>,
  Fields<typeof templateSchema, OwnTemplate<AllIds<Template>>>
> &
  CheckedLists<Template, 'trigger', AllIds<Template>, Bodies>;

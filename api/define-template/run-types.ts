// These types read a run's input and state from its template.
import type { z } from 'zod';
import type { Json, JsonObject } from '../../machines/json.ts';

type ItemsOf<Owner, List extends string> = Owner extends { [Key in List]: readonly (infer Item)[] } ? Item : never;

interface InputTypes {
  number: number;
  boolean: boolean;
  json: Json;
}

type InputValue<Input> = Input extends { schema: infer Schema extends z.ZodType }
  ? z.input<Schema>
  : Input extends { options: readonly (infer Option)[] }
    ? Option
    : Input extends { type: infer Type extends keyof InputTypes }
      ? InputTypes[Type]
      : string;

type IsRequired<Input> = Input extends { defaultValue: unknown }
  ? false
  : Input extends { required: true }
    ? true
    : false;
type InputValues<Input, Required> = {
  [Each in Input as Each extends { key: infer Key extends string }
    ? IsRequired<Each> extends Required
      ? Key
      : never
    : never]: InputValue<Each>;
};

/** A template that declares no input takes any. */
export type InputOf<Template> = [ItemsOf<Template, 'inputs'>] extends [never]
  ? Record<string, unknown>
  : InputValues<ItemsOf<Template, 'inputs'>, true> & Partial<InputValues<ItemsOf<Template, 'inputs'>, false>>;

/** What the steps of an `each` write stays in the item. */
type Writers<Owner> =
  | ItemsOf<Owner, 'steps'>
  | ItemsOf<Owner, 'onFailure'>
  | ItemsOf<Owner, 'finally'> extends infer Step
  ? Step extends { config: infer Config }
    ? WithInner<Step & Config>
    : WithInner<Step>
  : never;
type WithInner<Step> = Step extends { each: unknown } ? Step : Step extends object ? Step | Writers<Step> : never;

type OutputKey<Step> = Step extends { outputKey: infer Key extends string }
  ? Key
  : Step extends { ask: string; id: infer Id extends string }
    ? Id
    : never;

/** With one of these fields, the stored value need not be one that the step's schema describes. */
type Reshaping =
  | { reducer: 'append' | 'mergeLists' | 'mergeMaps' | 'sum' }
  | { onItemFailure: 'continue' }
  | { kind: 'forEach' }
  | { teamId: string }
  | { extras: { runWhen: { skippedOutput: unknown } } };

type Output<Step> = Step extends { outputSchema: infer Schema extends z.ZodType }
  ? z.input<Schema>
  : Step extends { outputSchema: unknown }
    ? Json
    : Step extends { ask: string }
      ? { decision: 'approved' | 'rejected'; reason?: string; approvers?: string[] }
      : Json;
type Stored<Step> = Step extends Reshaping
  ? Json
  : Step extends { steps: unknown }
    ? Output<Step>
    : Step extends { each: unknown }
      ? Output<Step>[]
      : Output<Step>;

/** Every key is optional, because its step may have been skipped or may not have ended. */
export type StateOf<Template> = { readonly [Step in Writers<Template> as OutputKey<Step>]?: Stored<Step> } & JsonObject;

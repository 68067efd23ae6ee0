import type { Json } from '../../../machines/json.ts';
import type { JsonSchema } from '../../../machines/template/model.ts';
import { type Field, fieldOfSchema, fieldsOfSchema, readFields } from '../forms/field.ts';

export interface AnswerForm {
  fields: Field[];
  /** The values of `decision`, each of which gets a button. With none, there is one button that submits. */
  decisions: string[];
  read(form: HTMLFormElement, decision: string | undefined): Json;
}

const anyDecision = { properties: { decision: { enum: ['approved', 'rejected'] }, reason: { type: 'string' } } };

/** Works out the form that asks for an answer that fits a schema. */
export function answerFormOf(schema: JsonSchema | null): AnswerForm {
  const all = fieldsOfSchema(schema ?? anyDecision);
  if (!all) {
    const fields = [fieldOfSchema('answer', schema, true)];
    return { fields, decisions: [], read: (form) => readFields(fields, form).answer ?? null };
  }
  const decider = all.find(({ key, kind, options = [] }) => {
    return key === 'decision' && kind === 'choice' && options.includes('approved') && options.includes('rejected');
  });
  const fields = all.filter((field) => field !== decider);
  return {
    fields,
    decisions: decider?.options?.filter((option) => typeof option === 'string') ?? [],
    read: (form, decision) => ({ ...(decider && { decision }), ...readFields(fields, form) }),
  };
}

import { Check, X } from 'lucide-react';
import { type MouseEvent, type ReactNode, useMemo, useState } from 'react';
import type { JsonSchema } from '../../../machines/template/model.ts';
import { useAction } from '../client/use-action.ts';
import { faultyFields } from '../forms/form-field.ts';
import { FormFields, type FormState, Selectors } from '../forms/form-fields.tsx';
import { focusFirstProblem, Problems } from '../forms/problems.tsx';
import { SchemaDocument } from '../forms/schema.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { SteadyButtons } from '../ui/steady-buttons.tsx';
import { type Answer, answersOf, formOf } from './answer-fields.ts';
import { type Question, useDrafts } from './drafts.ts';

const anyDecision = { properties: { decision: { enum: ['approved', 'rejected'] }, reason: { type: 'string' } } };

const buttons = new Map([
  [undefined, { children: 'Send answer', tone: 'primary' as const }],
  ['approved', { children: 'Approve', icon: Check, tone: 'primary' as const }],
  ['rejected', { children: 'Reject', icon: X }],
]);

interface Props {
  question: Question;
  schema: JsonSchema | null;
  /** This says why the user cannot answer. */
  lack: string | undefined;
}

/** The fields and buttons of a gate. None of the buttons submits, because Enter in a field would then approve. */
export function AnswerForm({ question, schema, lack }: Props): ReactNode {
  const { isBusy, error, clearError, perform } = useAction();
  const drafts = useDrafts();
  const entries = drafts.of(question)?.entries;
  // A question's schema never changes, though each reading of the run brings a new copy.
  const [document] = useState(() => new SchemaDocument(schema ?? anyDecision));
  const answers = useMemo(() => answersOf(document, entries ?? {}), [document, entries]);
  const [triedIndex, setTriedIndex] = useState(-1);
  const tried = answers[triedIndex];
  const { selectors, fields } = formOf(answers, tried);

  const form: FormState = {
    showsProblems: tried !== undefined,
    enter(id, entry) {
      clearError();
      drafts.enter(question, id, entry);
    },
  };
  const send = ({ currentTarget }: MouseEvent<HTMLButtonElement>, answer: Answer): void => {
    const { field, decision } = answer;
    const isFaulty = faultyFields([field]).length > 0;
    setTriedIndex(isFaulty ? answers.indexOf(answer) : -1);
    if (isFaulty) focusFirstProblem(currentTarget.form);
    else void perform(() => drafts.send(question, { output: field.value ?? null, decision }));
  };

  return (
    <>
      {!lack && <Selectors selectors={selectors} of="answer" form={form} />}
      {!lack && <FormFields fields={fields} form={form} />}
      <SteadyButtons className="actions">
        {answers.map((answer) => (
          <Button
            key={answer.decision ?? ''}
            {...(buttons.get(answer.decision) ?? { children: answer.decision })}
            lack={lack}
            disabled={isBusy}
            onClick={(event) => send(event, answer)}
          />
        ))}
        {lack && <span className="muted">{lack}</span>}
      </SteadyButtons>
      {tried?.field.problem && !fields.includes(tried.field) && <p className="error">{tried.field.problem}</p>}
      {tried && <Problems fields={[tried.field]} />}
      {error && !lack && <Notice tone="bad">{error}</Notice>}
    </>
  );
}

import { StepResult } from 'runchart';
import { beforeEach } from 'vitest';
import { type StepFields, step } from '../support/index.ts';

/** Gives steps that record their rendered text, and the list of what they recorded in the current test. */
export function useNotes() {
  const notes: string[] = [];
  beforeEach(() => void notes.splice(0));

  /** The step fails the first time that its text is one of `failsOnceOn`, and otherwise gives the text as its output. */
  function note(id: string, text = id, { failsOnceOn = [], ...fields }: StepFields & { failsOnceOn?: string[] } = {}) {
    return step(
      id,
      ({ render, config: { outputKey } }) => {
        const rendered = render(text);
        const fails = failsOnceOn.includes(rendered) && !notes.includes(rendered);
        notes.push(rendered);
        if (fails) return StepResult.failed('boom');
        return StepResult.ok({ mutatedState: outputKey ? { [outputKey]: rendered } : {} });
      },
      fields,
    );
  }
  return { notes, note };
}

export const approved = { decision: 'approved' };
export const rejected = (reason?: string) => ({ decision: 'rejected', reason });

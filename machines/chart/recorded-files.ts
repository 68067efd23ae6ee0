// A rule with `unchanged` compares a checkout's files with what they were when the required step started.
import type { IndexedStep } from './chart-step.ts';
import { type RecordedFiles, type RunContext, recordOf, type StepRecord, updateStep } from './context.ts';

/** Ends the inspection with which a step's attempt begins, and lets its body or block start. */
export function takeInspection(
  context: RunContext,
  step: IndexedStep,
  { files: found, diff }: Pick<StepRecord, 'files' | 'diff'>,
): RunContext {
  const record = recordOf(context, step);
  // A block that goes on after a retry keeps the results that rest on the files which it began with.
  const files = record.block?.resumes ? record.files : found;
  const next = step.block ? ({ call: undefined, deciding: 'items' } as const) : { call: context.seq };
  return updateStep(context, step, { ...next, inspecting: undefined, files, diff });
}

export type FilesByStep = Readonly<Record<string, readonly RecordedFiles[]>>;

/** Adds what one item has recorded to what the items before it have. Equal records are kept once. */
export function withItemFiles(earlier: FilesByStep = {}, added: FilesByStep): FilesByStep {
  const merged = new Map(Object.entries(earlier));
  for (const [id, files] of Object.entries(added)) {
    const all = [...(merged.get(id) ?? []), ...files];
    merged.set(id, [...new Map(all.map((each) => [JSON.stringify(each), each])).values()]);
  }
  return Object.fromEntries(merged);
}

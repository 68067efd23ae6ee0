import { useState } from 'react';
import type { CheckResult } from '../../../machines/check/check.ts';
import type { Issue } from '../../../machines/template/issue.ts';
import type { PipelineStep } from '../../../machines/template/model.ts';
import { pause } from '../client/pacing.ts';
import { once, useSource } from '../client/use-live.ts';
import type { Template } from '../templates/template.ts';
import { checkText } from './save.ts';

export interface Check {
  /** These are the issues of the last text that was checked. */
  issues: Issue[] | undefined;
  isCurrent: boolean;
  /** These are the steps of the last text that was a valid template. */
  steps: readonly PipelineStep[] | undefined;
  isGraphOld: boolean;
}

const typingPauseMs = 300;

/** Checks the text a moment after the typing has paused. Without text, nothing is checked. */
export function useCheck(text: string | undefined, template: Template | undefined): Check {
  const [last, setLast] = useState<{ result?: CheckResult; steps?: readonly PipelineStep[] }>({
    steps: template?.steps,
  });
  const { value, refusal } = useSource<CheckResult | undefined>(
    text ?? '',
    async (signal, give) => {
      if (text === undefined) return;
      await pause(typingPauseMs, signal);
      give(await checkText(template?.id, text, signal));
    },
    once,
  );

  if (value && value !== last.result) {
    const steps = value.template?.steps;
    // If the steps have not changed, the old ones are kept so that the graph is not laid out again.
    setLast({
      result: value,
      steps: !steps || JSON.stringify(steps) === JSON.stringify(last.steps) ? last.steps : steps,
    });
  }
  return {
    issues: refusal ? [{ severity: 'error', code: 'limit', message: refusal.message }] : last.result?.issues,
    isCurrent: value !== undefined,
    steps: last.steps,
    isGraphOld: last.result !== undefined && !last.result.template,
  };
}

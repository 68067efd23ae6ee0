import { useState } from 'react';
import type { CheckResult } from '../../../machines/check/check.ts';
import type { Issue } from '../../../machines/template/issue.ts';
import { pause } from '../client/pacing.ts';
import { once, useSource } from '../client/use-live.ts';
import type { Drawing } from '../graph/layout.ts';
import type { Template } from '../templates/template.ts';
import { checkText } from './save.ts';

export interface Check {
  /** These are the issues of the last text that was checked. */
  issues: Issue[] | undefined;
  isCurrent: boolean;
  /** These are the steps and handlers of the last text that was a valid template. */
  drawing: Drawing | undefined;
  isGraphOld: boolean;
}

const typingPauseMs = 300;

/** Checks the text a moment after the typing has paused. Without text, nothing is checked. */
export function useCheck(text: string | undefined, template: Template | undefined): Check {
  const [last, setLast] = useState<{ result?: CheckResult; drawing?: Drawing }>({
    drawing: drawingOf(template),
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
    const drawing = drawingOf(value.template);
    // If the steps have not changed, the old ones are kept so that the graph is not laid out again.
    setLast({
      result: value,
      drawing: !drawing || JSON.stringify(drawing) === JSON.stringify(last.drawing) ? last.drawing : drawing,
    });
  }
  return {
    issues: refusal ? [{ severity: 'error', code: 'limit', message: refusal.message }] : last.result?.issues,
    isCurrent: value !== undefined,
    drawing: last.drawing,
    isGraphOld: last.result !== undefined && !last.result.template,
  };
}

function drawingOf(template: Drawing | undefined): Drawing | undefined {
  return template && { steps: template.steps, onFailure: template.onFailure, finally: template.finally };
}

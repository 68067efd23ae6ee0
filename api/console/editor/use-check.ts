import { useState } from 'react';
import type { SaveEffect } from '../../../machines/save-preview.ts';
import type { Issue } from '../../../machines/template/issue.ts';
import { pause } from '../client/pacing.ts';
import { once, useSource } from '../client/use-live.ts';
import type { Drawing } from '../graph/layout.ts';
import type { Template } from '../templates/template.ts';
import { type Checked, checkText } from './save.ts';

export interface Check {
  /** These are the issues of the last text that was checked. */
  issues: Issue[] | undefined;
  /** This is what else saving that text would do. */
  effects: SaveEffect[];
  isCurrent: boolean;
  /** The server has not answered for the present text yet. */
  isPending: boolean;
  /** These are the steps and handlers of the last text that was a valid template. */
  drawing: Drawing | undefined;
  isGraphOld: boolean;
}

/** This is as much of a stored template as the editor needs. */
export type EditedTemplate = Pick<Template, 'id' | 'name'> & Partial<Drawing>;

const typingPauseMs = 300;

/**
 * Checks the text a moment after the typing has paused. Without text, nothing is checked. What saving would do depends
 * on the stored text too, so the check is repeated when that changes.
 */
export function useCheck(text: string | undefined, template: EditedTemplate | undefined, stored: string): Check {
  const [last, setLast] = useState<{ result?: Checked; drawing?: Drawing }>({
    drawing: drawingOf(template),
  });
  const { value, refusal } = useSource<Checked | undefined>(
    JSON.stringify([text, stored]),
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
    effects: last.result?.preview?.effects ?? [],
    isCurrent: value !== undefined,
    isPending: value === undefined && refusal === undefined,
    drawing: last.drawing,
    isGraphOld: last.result !== undefined && !last.result.template,
  };
}

function drawingOf(template: Partial<Drawing> | undefined): Drawing | undefined {
  return template?.steps && { steps: template.steps, onFailure: template.onFailure, finally: template.finally };
}

import type { PipelineRunSummary } from '../../../machines/run.ts';
import { hasCode, Refusal } from '../client/refusal.ts';
import { sendOnce } from '../client/send-once.ts';
import { path } from '../navigation/address.ts';

const unconfirmedText =
  'No reply came, so the run may or may not have been retried. Trying again is safe, but if the run has failed again since, that is a new retry.';

/** Retries a run once for the ending that the user has seen. A retry after a later ending is a new request. */
export async function retryRun({ id, finishedAt }: PipelineRunSummary): Promise<void> {
  try {
    await sendOnce(path`runs/${id}/retry`, undefined, { occasion: finishedAt ?? '' });
  } catch (error) {
    throw hasCode(error, 'no-reply') ? new Refusal({ code: 'no-reply', detail: unconfirmedText }) : error;
  }
}

import { ROOT_CONTEXT, type Span, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Database } from '../../db/database.ts';
import { streamJournal } from '../../db/history.ts';
import type { Run } from '../core/run.ts';
import { attemptsOf } from './attempts.ts';

/**
 * Gives an ended run to OpenTelemetry. An open span lives in one process's memory, which a run outlasts, so the whole
 * trace is made now, from the journal. If there is no provider, or the sampler drops the run, this does nothing.
 */
export function traceRun(database: Database, run: Run): Promise<void> | undefined {
  const { identity, snapshot } = run;
  const name = `run ${identity.template.definition.id}`;
  const span = trace.getTracer('runchart').startSpan(name, { startTime: new Date(identity.createdAt) }, ROOT_CONTEXT);
  if (!span.isRecording()) return undefined;

  const { error, dryRun, now } = snapshot.context;
  const ofRun = {
    'runchart.workspace': identity.workspace,
    'runchart.template.id': identity.template.definition.id,
    'runchart.run.id': identity.id,
  };
  span.setAttributes({
    ...ofRun,
    'runchart.template.version': identity.template.version,
    'runchart.run.parent_id': identity.parentId ?? undefined,
    'runchart.run.dry': dryRun,
  });
  return traceAttempts(database, run, span, ofRun).finally(() => end(span, run.status, error ?? undefined, now));
}

async function traceAttempts(database: Database, run: Run, parent: Span, ofRun: Record<string, string>): Promise<void> {
  const { template } = run.identity;
  const journal = streamJournal(database.orm, run.identity, { last: run.seq });
  const context = trace.setSpan(ROOT_CONTEXT, parent);
  for await (const { step, number, ...attempt } of attemptsOf(template.chart, run.snapshot.context.input, journal)) {
    const attributes = {
      ...ofRun,
      'runchart.step.id': step.id,
      'runchart.step.body': template.sourceOf(step).bodyKey,
      'runchart.step.attempt': number,
    };
    const options = { startTime: new Date(attempt.startedAt), attributes };
    const span = trace.getTracer('runchart').startSpan(`step ${step.id}`, options, context);
    end(span, attempt.status, attempt.error, attempt.finishedAt);
  }
}

function end(span: Span, status: string, message: string | undefined, at: number): void {
  span.setAttribute('runchart.status', status);
  if (status === 'failed') span.setStatus({ code: SpanStatusCode.ERROR, message });
  span.end(new Date(at));
}

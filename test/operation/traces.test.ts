import { SpanStatusCode, trace } from '@opentelemetry/api';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { StepResult } from 'runchart';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { ask, fail, hang, pass, step, stepOf, untilStep, useEngine } from '../support/index.ts';

const exporter = new InMemorySpanExporter();
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
beforeEach(() => exporter.reset());
afterAll(() => trace.disable());

const host = useEngine();
const milliseconds = ([seconds, nanoseconds]) => Math.round(seconds * 1000 + nanoseconds / 1e6);

async function traceOf(id: string) {
  // Closing waits for the traces that are being made.
  await host.restart();
  const spans = exporter.getFinishedSpans().filter(({ attributes }) => attributes['runchart.run.id'] === id);
  const [root, ...others] = spans.filter(({ parentSpanContext }) => !parentSpanContext);
  expect(others).toEqual([]);
  const attempts = spans.filter((span) => span !== root);
  for (const attempt of attempts) expect(attempt.parentSpanContext).toEqual(root.spanContext());
  const rows = attempts.map(({ name, attributes, status }) =>
    [name, attributes['runchart.step.attempt'], attributes['runchart.status'], status.message].join(' ').trim(),
  );
  return { root, attempts, rows };
}

test('a run that changes engines is one trace, with a span for each attempt at its real times', async () => {
  const flaky = step('flaky', ({ attempt }) => (attempt === 1 ? StepResult.failed('not yet') : StepResult.ok()), {
    retryPolicy: { maxAttempts: 2, initialDelayMs: 1 },
  });
  const id = await host.start({
    id: 'ship',
    steps: [flaky, ask('gate', { after: 'flaky' }), pass('last', { after: 'gate' })],
  });
  await untilStep(host.ws, id, 'gate', 'suspended');
  await host.restart();
  await host.ws.submit(id, 'gate', 1);
  const run = await host.ws.wait(id);

  const { root, attempts, rows } = await traceOf(id);
  expect(rows).toEqual([
    'step flaky 1 failed not yet',
    'step flaky 2 completed',
    'step gate 1 completed',
    'step last 1 completed',
  ]);
  expect([root.name, root.status.code]).toEqual(['run ship', SpanStatusCode.UNSET]);
  const times = (span) => [span.startTime, span.endTime].map((time) => new Date(milliseconds(time)).toISOString());
  expect(times(root)).toEqual([run.createdAt, run.finishedAt]);
  expect(times(attempts[2])).toEqual([stepOf(run, 'gate').startedAt, stepOf(run, 'gate').finishedAt]);
});

test('a failed run has its error, and a step that never began has no span', async () => {
  const run = await host.run([hang('slow', { timeoutMs: 60_000 }), fail('bad'), pass('never', { after: 'bad' })]);
  const { root, rows } = await traceOf(run.id);
  expect(root.status).toEqual({ code: SpanStatusCode.ERROR, message: run.error });
  expect(rows.sort()).toEqual(['step bad 1 failed bad broke', 'step slow 1 cancelled']);
});

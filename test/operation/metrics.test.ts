import { expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { ask, fail, hang, pass, until, useEngine } from '../support/index.ts';

const host = useEngine({ concurrency: 4 });

test('/metrics counts runs and slots, in series that no template or workspace adds to', async () => {
  const api = await serveApi(host);
  const scrape = async () => {
    const response = await api.request('GET', '/metrics');
    expect(response.headers.get('Content-Type')).toMatch(/^text\/plain; version=0.0.4/);
    const samples = (await response.text()).split('\n').filter((line) => line && !line.startsWith('#'));
    return Object.fromEntries(samples.map((line) => line.split(' ')).map(([name, value]) => [name, Number(value)]));
  };
  const before = await scrape();

  await host.run([pass('a')]);
  await host.run([fail('a')]);
  await host.runUntilIdle([ask('a')]);
  const limited = await host.save({ maxParallelRuns: 1, steps: [hang('a')] });
  for (const _ of [1, 2, 3]) await host.ws.start(limited);
  await until(async () => (await scrape())['runchart_worker_slots{state="busy"}'] === 1);

  const after = await scrape();
  expect(Object.keys(after)).toEqual(Object.keys(before));
  expect(after).toMatchObject({
    'runchart_runs{status="queued"}': 2,
    'runchart_runs{status="running"}': 1,
    'runchart_runs{status="suspended"}': 1,
    'runchart_runs_ended_total{status="completed"}': 1,
    'runchart_runs_ended_total{status="failed"}': 1,
    'runchart_run_duration_seconds_bucket{le="+Inf"}': 2,
    runchart_run_duration_seconds_count: 2,
    'runchart_worker_slots{state="free"}': 3,
    runchart_timer_lag_seconds: 0,
  });
  expect(after.runchart_commits_total).toBeGreaterThan(before.runchart_commits_total);
});

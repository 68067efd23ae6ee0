import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { ask, fail, hang, pass, step, until, useEngine } from '../support/index.ts';

const host = useEngine({ concurrency: 4 });

test('/metrics counts runs and slots, in total', async () => {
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
  expect(Object.keys(after).filter((name) => !name.startsWith('runchart_template_'))).toEqual(Object.keys(before));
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

test('metrics by template name only the workspace of the token, count cost once, and are bounded', async () => {
  await host.restart();
  const api = await serveApi(host);
  let attempts = 0;
  const costly = step('a', (ctx) => {
    ctx.addCost({ cents: 5 });
    if (attempts++ === 0) throw new Error('Down');
    return StepResult.ok();
  });
  const { id } = await host.run({ id: 'review', steps: [costly] });
  await host.ws.wait((await host.ws.retry(id)).id);
  const other = host.engine.workspace('an "other"');
  for (let index = 0; index < 205; index++) {
    await other.putTemplate({ id: `t${index}`, steps: [pass('a')] });
    await other.wait((await other.start(`t${index}`)).id);
  }

  const { token } = await host.ws.createToken({ name: 'scraper', scopes: ['read'] });
  const own = await (await api.request('GET', '/metrics', { headers: { Authorization: `Bearer ${token}` } })).text();
  const labels = `workspace="${host.ws.name}",template="review"`;
  expect(own).toContain(`runchart_template_runs_ended_total{${labels},status="failed"} 1\n`);
  expect(own).toContain(`runchart_template_run_duration_seconds_count{${labels}} 2\n`);
  expect(own.match(/^runchart_template_cost.*/gm)).toEqual([`runchart_template_cost_cents_total{${labels}} 10`]);

  const all = await host.engine.metrics();
  expect(all.match(/^runchart_template_cost/gm)).toHaveLength(201);
  expect(all).toContain('{workspace="an \\"other\\"",template="t0",status="completed"} 1\n');
  expect(all).toContain('{workspace="",template="",status="completed"} 6\n');
});

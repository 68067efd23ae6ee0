import assert from 'node:assert/strict';
import { join } from 'node:path';
import { ratioFigure, rounded } from '../figures.js';
import { chainSteps, completion, openEngine, runToEnd } from '../pipelines.js';
import { alternate, closedLoop, elapsedMs } from '../timing.js';

// One for each size, so that the two can be sampled in turn.
export const databases = 2;

const PAGE = 50;

async function seeded(home, databaseUrl, runs) {
  const templates = ['oldest', 'common'].map((id) => ({ id, steps: chainSteps(1) }));
  const engine = await openEngine({ home, databaseUrl, templates });
  await closedLoop(runs, 200, (i) =>
    runToEnd(engine, i < PAGE ? 'oldest' : 'common', { env: 'prod', ticket: `T-${i}`, batch: Math.floor(i / PAGE) }),
  );
  return engine;
}

async function startMs(engine) {
  const before = performance.now();
  const { id } = await engine.start('common');
  const ms = performance.now() - before;
  await completion(engine, id);
  return ms;
}

const listMs = (filter, expected) => (engine) =>
  elapsedMs(async () => assert.equal((await engine.listRuns({ ...filter, limit: PAGE })).items.length, expected));

// A filter that few runs match is the one that would have to read them all.
const operations = {
  'Listing a page': listMs({}, PAGE),
  "Listing the oldest template's runs": listMs({ templateId: 'oldest' }, PAGE),
  'Listing by a status that no run has': listMs({ status: 'failed' }, 0),
  'Starting a run': startMs,
};

const searches = {
  'an input that all have': listMs({ input: { env: 'prod' } }, PAGE),
  'an input that the oldest 50 have': listMs({ input: { batch: 0 } }, PAGE),
  'a common and a rare input': listMs({ input: { env: 'prod', ticket: 'T-7' } }, 1),
};

export async function measure({ home, databaseUrls, scaled }) {
  const [many, few] = [100_000, 1000].map((runs) => Math.max(scaled(runs), PAGE));
  const large = await seeded(join(home, 'large'), databaseUrls[0], many);
  const small = await seeded(join(home, 'small'), databaseUrls[1], few);

  const figures = [];
  for (const [name, operation] of Object.entries(operations)) {
    const times = await alternate(
      { warmups: 20, samples: scaled(200) },
      () => operation(large),
      () => operation(small),
    );
    const title = `${name} with ${rounded(many)} stored, against ${rounded(few)}`;
    figures.push(ratioFigure({ title, limit: 1.5 }, ...times));
  }
  for (const [name, search] of Object.entries(searches)) {
    const times = await alternate(
      { warmups: 20, samples: scaled(200) },
      () => search(large),
      () => listMs({}, PAGE)(large),
    );
    figures.push(
      ratioFigure(
        { title: `Searching ${rounded(many)} runs for ${name}, against an unfiltered page`, limit: 5 },
        ...times,
      ),
    );
  }
  await Promise.all([large.close(), small.close()]);
  return figures;
}

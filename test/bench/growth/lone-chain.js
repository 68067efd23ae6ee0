import assert from 'node:assert/strict';
import postgres from 'postgres';
import { v7 as timeOrderedId } from 'uuid';
import { internalsOf } from '../../../dist/api/operations/methods.js';
import { ratioFigure } from '../figures.js';
import { chainSteps, openEngine, resultsOf, runToEnd } from '../pipelines.js';
import { alternate, elapsedMs } from '../timing.js';
import { CHAIN_STEPS, verify } from '../workloads.js';

export const databases = 2;

/** Runs a chain, and gives the statements with which the engine committed it. */
async function recordCommits(engine) {
  const { database } = internalsOf(engine);
  const { prepared } = database;
  const statements = [];
  database.prepared = (text, params) => {
    if (text.includes('landed')) statements.push({ text, params });
    return prepared(text, params);
  };
  const { id } = await runToEnd(engine, 'chain');
  database.prepared = prepared;
  assert.equal(statements.length, CHAIN_STEPS + 1);
  return { id, statements };
}

export async function measure({ home, databaseUrls: [engineUrl, bareUrl], scaled }) {
  const templates = [{ id: 'chain', steps: chainSteps(CHAIN_STEPS) }];
  // The second database has the same tables and template, but no engine.
  await (await openEngine({ home, databaseUrl: bareUrl, templates })).close();
  const sql = postgres(bareUrl, { max: 1 });
  const engine = await openEngine({ home, databaseUrl: engineUrl, templates });
  const recorded = await recordCommits(engine);

  const asRun = () =>
    elapsedMs(async () => verify(resultsOf(await runToEnd(engine, 'chain'), CHAIN_STEPS), CHAIN_STEPS));
  const asBareCommits = () => {
    const id = timeOrderedId();
    const statements = recorded.statements.map(({ text, params }) => [
      text,
      params.map((param) => param.replaceAll(recorded.id, id)),
    ]);
    return elapsedMs(async () => {
      for (const [text, params] of statements)
        assert.equal((await sql.unsafe(text, params, { prepare: true }))[0].ids, id);
    });
  };
  const times = await alternate({ warmups: scaled(200), samples: scaled(200) }, asRun, asBareCommits);
  await engine.close();
  await sql.end();
  return [ratioFigure({ title: 'A chain alone, against its eleven commits with no engine', limit: 1.2 }, ...times)];
}

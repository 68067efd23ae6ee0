import { until } from '../../support/until.ts';
import { startBlockRuns } from './blocks.ts';

const century = 100 * 365 * 24 * 3_600_000;
const forever = { suspendTimeoutMs: century };
const gate = { id: 'wait', bodyKey: 'human.gate', prompt: 'Ship {{word}}?', extras: { awaitApproval: true } };
const sleep = (durationMs) => ({ id: 'wait', bodyKey: 'flow.sleep', extras: { durationMs } });

/** A template that waits at one step, beside a router and before a join. */
const around = (id, step, fields = {}) => ({
  id,
  ...fields,
  steps: [
    { id: 'first', script: 'echo "stored {{word}}"', outputKey: 'first' },
    { ...step, after: 'first' },
    { id: 'pick', after: 'first', bodyKey: 'pipeline.condition', extras: { switchKey: 'word', cases: ['é', 'no'] } },
    { id: 'taken', after: 'pick', route: 'é', script: 'echo taken', outputKey: 'branch' },
    { id: 'left', after: 'pick', route: 'no', script: 'echo left', outputKey: 'branch' },
    {
      id: 'last',
      kind: 'join',
      after: ['wait', 'taken', 'left'],
      script: 'echo {{first}}, {{branch}}',
      outputKey: 'last',
    },
  ],
});

/** Leaves a run in each state that one can be stored in, and a record of each kind. Gives the runs' ids and a token. */
export async function fill(engine) {
  const runs = {};
  async function start(name, template) {
    await engine.putTemplate(template);
    const { id, status } = await engine.start(template.id, { input: { word: 'é' }, idempotencyKey: name });
    runs[name] = id;
    if (status === 'queued') return;
    await until(async () => {
      const { status, steps } = await engine.getRun(id);
      const isAt = (step, ...statuses) => statuses.includes(steps.find((each) => each.id === step).status);
      return status === 'failed' || (isAt('taken', 'completed') && (status !== 'running' || name === 'interrupted'));
    });
  }

  await engine.putAgent({ id: 'outsider', roles: ['*'], harness: { type: 'external' } });
  await engine.putTeam({ id: 'team', leader: 'outsider', members: ['outsider'] });
  await engine.putTemplate({ id: 'child', steps: [{ ...gate, prompt: 'Go on?' }] });
  const on = ['manual', 'webhook', { event: 'go' }, { schedule: '0 0 29 2 *' }];
  await start('completed', around('kept', { id: 'wait', script: 'echo done' }, { on }));
  await start('failed', around('fails', { id: 'wait', script: 'echo broke >&2; [ -e mended ]' }));
  await start('cancelled', around('cancels', gate));
  await engine.cancel(runs.cancelled);
  await start('gate', around('limited', gate, { maxParallelRuns: 1 }));
  await start('queued', around('limited', gate, { maxParallelRuns: 1 }));
  await start(
    'event',
    around('listens', { id: 'wait', bodyKey: 'flow.waitForEvent', extras: { eventType: 'paid', ...forever } }),
  );
  await start('task', around('asks', { id: 'wait', agentId: 'outsider', prompt: 'Say {{word}}', extras: forever }));
  await start(
    'parent',
    around('calls', { id: 'wait', bodyKey: 'flow.callPipeline', extras: { templateId: 'child', ...forever } }),
  );
  await start('sleepsOn', around('sleeps-long', sleep(century)));
  await start('interrupted', around('hangs', { id: 'wait', script: '[ -e mended ] || sleep 600' }));

  const { runIds } = await engine.publish({ type: 'go', data: { word: 'é' } });
  await engine.wait(runIds[0]);
  const space = await engine.createSpace({ name: 'Notes' });
  await engine.postMessage(space.id, { sender: 'test', content: 'Kept' });
  await engine.proposeOrchestration({
    ...{ ticketId: (await engine.createTicket({ title: 'Kept' })).id, goal: 'Keep', roles: [{ name: 'keeper' }] },
    ...{ subTickets: [{ key: 'a', title: 'A', role: 'keeper' }], synthesis: { prompt: 'Sum up' } },
  });
  await engine.putSkill('kept', { files: [{ path: 'SKILL.md', content: 'Keep it' }] });
  await engine.wait((await engine.listRuns({ templateId: 'skill_analysis' })).items[0].id);
  const meeting = await engine.createMeeting({ title: 'Kept' });
  await engine.addDecision(meeting.id, { text: 'Keep it' });
  const { token } = await engine.createToken({ name: 'reader', scopes: ['read'] });
  const blockRuns = await startBlockRuns(engine);
  await start('overslept', around('sleeps', sleep(30_000)));
  return { runs, blockRuns, token };
}

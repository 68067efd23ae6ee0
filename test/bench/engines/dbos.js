import { DBOS } from '@dbos-inc/dbos-sdk';
import { CHAIN_STEPS, FAN_WIDTH, stepBody } from '../workloads.js';

const step = DBOS.registerStep(stepBody, { name: 'step' });

async function chain() {
  const results = [];
  for (let i = 0; i < CHAIN_STEPS; i++) results.push(await step(i));
  return results;
}

async function fanout() {
  const first = await step(0);
  const branches = await Promise.allSettled(Array.from({ length: FAN_WIDTH }, (_, i) => step(i + 1)));
  return [first, ...branches.map((branch) => branch.value), await step(FAN_WIDTH + 1)];
}

export async function open({ databaseUrl }) {
  const waiting = DBOS.registerWorkflow(() => DBOS.recv('wake', { timeoutSeconds: 3600 }), { name: 'waiting' });
  const chainWorkflow = DBOS.registerWorkflow(chain, { name: 'chain' });
  const fanoutWorkflow = DBOS.registerWorkflow(fanout, { name: 'fanout' });
  const engine = {
    // A direct call is DBOS's fastest path: it has no queue, and no polling for the result.
    chain: () => chainWorkflow(),
    fanout: () => fanoutWorkflow(),
    async park() {
      const handle = await DBOS.startWorkflow(waiting)();
      return async (data) => {
        await DBOS.send(handle.workflowID, data, 'wake');
        return handle.getResult();
      };
    },
    close: () => DBOS.shutdown(),
  };

  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: databaseUrl,
    systemDatabasePoolSize: 10,
    useListenNotify: true,
    notificationCoalesceMs: 1,
    enableOTLP: false,
    tracingEnabled: false,
    logLevel: 'error',
  });
  await DBOS.launch();
  return engine;
}

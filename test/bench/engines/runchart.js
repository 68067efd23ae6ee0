import {
  chainSteps,
  completion,
  numberedStep,
  openEngine,
  resultsOf,
  runToEnd,
  waitingTemplate,
} from '../pipelines.js';
import { CHAIN_STEPS, FAN_WIDTH } from '../workloads.js';

export async function open({ home, databaseUrl }) {
  const branches = Array.from({ length: FAN_WIDTH }, (_, i) => numberedStep(i + 1, 's0'));
  const sources = branches.map((branch) => branch.id);
  const templates = [
    { id: 'chain', steps: chainSteps(CHAIN_STEPS) },
    { id: 'fanout', steps: [numberedStep(0), ...branches, numberedStep(FAN_WIDTH + 1, sources)] },
    waitingTemplate,
  ];
  const engine = await openEngine({ home, databaseUrl, templates });

  return {
    chain: async () => resultsOf(await runToEnd(engine, 'chain'), CHAIN_STEPS),
    fanout: async () => resultsOf(await runToEnd(engine, 'fanout'), FAN_WIDTH + 2),
    async park() {
      const { id } = await engine.start(waitingTemplate.id);
      return async (data) => {
        await engine.send(id, { type: 'wake', data });
        return (await completion(engine, id)).state.received;
      };
    },
    close: () => engine.close(),
  };
}

// A Temporal worker whose one activity returns at once. Its argument is Temporal's address.
import { NativeConnection, Worker } from '@temporalio/worker';

const connection = await NativeConnection.connect({ address: process.argv[2] });
const worker = await Worker.create({
  connection,
  taskQueue: 'bare',
  activities: { step: async (i) => ({ ok: true, i }) },
});
console.log('Ready');
await worker.run();

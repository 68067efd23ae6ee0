import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { Program } from '../../workers/programs.ts';
import { startBalancer } from './balancer.ts';

const PATIENCE_MS = 300_000;
/** Each queue has two workers, and one worker has both queues. */
const queuesOfSeats = [['a'], ['a', 'b'], ['b']];

interface FleetOptions {
  build: string;
  folder: string;
  recordsFile: string;
  token: string;
  nodeUrls(): string[];
  surprise(text: string): void;
}

interface Worker {
  name: string;
  folder: string;
  program: Program;
  /** Set when it has been told to end. */
  doomed?: boolean;
}

export type Fleet = Awaited<ReturnType<typeof createFleet>>;

/** Seats for `runchart worker` processes. A worker's name stands for its home, and so for its files. */
export async function createFleet({ build, folder, recordsFile, token, nodeUrls, surprise }: FleetOptions) {
  const balancers = await Promise.all(queuesOfSeats.map(() => startBalancer(nodeUrls)));
  const seats: Worker[] = [];
  let homes = 0;

  /** Without a name, the worker gets an empty home. */
  async function fill(seat: number, name = `worker${++homes}`) {
    const queues = queuesOfSeats[seat].flatMap((queue) => ['--queue', queue]);
    const args = [join(build, 'api/cli/main.js'), 'worker', ...queues, '--concurrency', '4', '--drain', '1s'];
    const program = new Program(process.execPath, args, join(folder, name), {
      RUNCHART_URL: balancers[seat].url,
      RUNCHART_TOKEN: token,
      RUNCHART_HOME: join(folder, name, 'home'),
      CHAOS_WORKER: name,
      CHAOS_RECORDS: recordsFile,
    });
    const worker: Worker = { name, folder: join(folder, name), program };
    seats[seat] = worker;
    for (const stream of [program.child.stdout, program.child.stderr])
      stream.on('data', (text) => appendFileSync(join(folder, `${name}.log`), text));
    void program.exited.then((code) => worker.doomed || surprise(`${name} ended by itself with exit code ${code}`));
    await program.prints(/takes steps/, PATIENCE_MS);
  }

  async function end(worker: Worker, signal: 'SIGKILL' | 'SIGTERM') {
    worker.doomed = true;
    const overdue = setTimeout(() => worker.program.kill(), PATIENCE_MS);
    const code = await worker.program.kill(signal);
    clearTimeout(overdue);
    if (signal === 'SIGTERM' && code !== 0) surprise(`${worker.name} did not close well on SIGTERM: ${code}`);
  }

  process.on('exit', () => {
    for (const { program } of seats) program.child.kill('SIGKILL');
  });

  return {
    size: queuesOfSeats.length,
    fill,
    end,
    at: (seat: number) => seats[seat],
    balancerOf: (seat: number) => balancers[seat],
    start: () => Promise.all(queuesOfSeats.map((_, seat) => fill(seat))),
    async stop() {
      await Promise.all(seats.map((worker) => end(worker, 'SIGKILL')));
      for (const balancer of balancers) balancer.close();
    },
  };
}

import assert from 'node:assert/strict';
import { Agent, request } from 'node:http';
import { createRequire } from 'node:module';
import { networkInterfaces } from 'node:os';
import { text } from 'node:stream/consumers';
import * as restate from '@restatedev/restate-sdk';
import { execa } from 'execa';
import { closedLoop, eventually } from '../timing.js';
import { CHAIN_STEPS, FAN_WIDTH, stepBody } from '../workloads.js';

const ports = { ingress: 8080, admin: 9070, service: 9080 };

// The SDK calls this, which came with Node 22.
Promise.withResolvers ??= () => {
  let settlers;
  const promise = new Promise((resolve, reject) => {
    settlers = { resolve, reject };
  });
  return { promise, ...settlers };
};

const step = (ctx, i) => ctx.run(`s${i}`, () => stepBody(i));

const handlers = {
  ready: async () => true,
  async chain(ctx) {
    const results = [];
    for (let i = 0; i < CHAIN_STEPS; i++) results.push(await step(ctx, i));
    return results;
  },
  async fanout(ctx) {
    const first = await step(ctx, 0);
    const branches = await restate.RestatePromise.all(Array.from({ length: FAN_WIDTH }, (_, i) => step(ctx, i + 1)));
    return [first, ...branches, await step(ctx, FAN_WIDTH + 1)];
  },
};

// `fetch` costs several times the CPU of `node:http`, which would be charged to Restate.
const agent = new Agent({ keepAlive: true });

async function post(port, path, json) {
  const headers = json ? { 'content-type': 'application/json' } : {};
  const response = await new Promise((resolve, reject) => {
    request({ host: '127.0.0.1', port, path, method: 'POST', agent, headers }, resolve)
      .on('error', reject)
      .end(JSON.stringify(json));
  });
  const body = await text(response);
  assert.ok(response.statusCode < 300, body);
  return JSON.parse(body);
}

function startServer(home) {
  const binary = `@restatedev/restate-server-linux-${process.arch}/bin/restate-server`;
  return execa(createRequire(import.meta.url).resolve(binary), ['--base-dir', home, '--no-logo'], {
    env: {
      DO_NOT_TRACK: '1',
      RESTATE_DISABLE_TELEMETRY: 'true',
      RESTATE_BIND_IP: '127.0.0.1',
      // On a machine with few cores, the default of 24 partitions is much slower.
      RESTATE_DEFAULT_NUM_PARTITIONS: '2',
      RESTATE_LOG_FILTER: 'error',
    },
    stdio: ['ignore', 'ignore', 'inherit'],
    killSignal: 'SIGKILL',
    reject: false,
  });
}

export async function open({ home }) {
  // The server opens fixed ports and looks for updates, and the SDK listens on every interface.
  const addresses = Object.values(networkInterfaces()).flat();
  assert.ok(
    addresses.every((address) => address.internal),
    'Restate is measured only in a network namespace that has nothing but loopback: use `npm run bench`',
  );

  const server = startServer(home);
  await restate.serve({ services: [restate.service({ name: 'bench', handlers })], port: ports.service, logger() {} });
  await eventually(() => post(ports.admin, '/deployments', { uri: `http://127.0.0.1:${ports.service}` }));
  // Calls fall on partitions at random, so after this many each partition has a leader.
  await closedLoop(20, 1, () => eventually(() => post(ports.ingress, '/bench/ready')));

  return {
    chain: () => post(ports.ingress, '/bench/chain'),
    fanout: () => post(ports.ingress, '/bench/fanout'),
    async close() {
      server.kill();
      await server;
    },
  };
}

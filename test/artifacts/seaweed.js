// Runs SeaweedFS as an S3 server on loopback. The benchmark uses this too, so it is JavaScript.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';

export const noWeed = "SeaweedFS's weed is not on the PATH. conda-forge's package is called seaweedfs.";

export function findWeed() {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, 'weed')).find(existsSync);
}

const credentials = { accessKeyId: 'test-access-key', secretAccessKey: 'test-secret-key' };

/** With these variables, the AWS SDK looks nowhere else for credentials. */
export const s3Environment = {
  AWS_ACCESS_KEY_ID: credentials.accessKeyId,
  AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
  AWS_SESSION_TOKEN: '',
  AWS_PROFILE: '',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
};

async function listening(onConnection) {
  const server = createServer(onConnection);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** Resolves once the bucket `builds` takes objects. `keys()` lists those below `runchart/`. */
export async function startSeaweed() {
  const { S3 } = await import('@aws-sdk/client-s3');
  const folder = mkdtempSync(join(tmpdir(), 'runchart-weed-'));
  const names = ['s3', 'master', 'volume', 'filer'].flatMap((name) => [`${name}.port`, `${name}.port.grpc`]);
  const probes = await Promise.all(names.map(() => listening()));
  const ports = probes.map((probe) => probe.address().port);
  await Promise.all(probes.map((probe) => once(probe.close(), 'close')));
  const identity = {
    name: 'test',
    credentials: [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  const flags = [
    ...['-ip=127.0.0.1', `-dir=${folder}`, '-master.telemetry=false', '-volume.max=20'],
    ...['-s3', '-s3.config=s3.json', '-s3.port.iceberg=0', '-s3.localSocket=s3.sock', '-filer.localSocket=filer.sock'],
    ...names.map((name, index) => `-${name}=${ports[index]}`),
  ];
  const child = spawn(findWeed(), ['-logtostderr', 'server', ...flags], {
    cwd: folder,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (text) => {
    log = (log + text).slice(-4000);
  });
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const client = new S3({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true, maxAttempts: 1 });
  const stop = async () => {
    client.destroy();
    child.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };

  for (const deadline = Date.now() + 90_000; ; await pause(100)) {
    try {
      await client.headBucket({ Bucket: 'builds' }).catch(() => client.createBucket({ Bucket: 'builds' }));
      await client.putObject({ Bucket: 'builds', Key: 'ready', Body: 'yes' });
      break;
    } catch (cause) {
      if (child.exitCode === null && Date.now() < deadline) continue;
      await stop();
      throw new Error(`SeaweedFS did not start:\n${log}`, { cause });
    }
  }
  const keys = async () =>
    ((await client.listObjectsV2({ Bucket: 'builds', Prefix: 'runchart/' })).Contents ?? []).map(({ Key }) => Key);
  return { options: { url: 's3://builds/runchart', endpoint }, client, keys, stop };
}

/** A way to a server that breaks. It passes `budget` more bytes in either direction, and then resets every connection. */
export async function startRelay(endpoint) {
  const relay = { budget: Number.POSITIVE_INFINITY };
  const server = await listening((near) => {
    const far = connect(Number(new URL(endpoint).port), '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on('data', (chunk) => {
        relay.budget -= chunk.length;
        if (relay.budget < 0) near.resetAndDestroy();
        else to.write(chunk);
      });
      from.on('error', () => {}).on('close', () => to.end());
    }
  });
  return Object.assign(relay, { endpoint: `http://127.0.0.1:${server.address().port}`, stop: () => server.close() });
}

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Engine, EngineOptions } from '../../api/engine.ts';
import { shortLived } from './short-lived.ts';
import { freshFolder } from './store.ts';

/** An engine in a real process, with the `node.*` bodies of node-process.mjs. */
export interface Node {
  /** Its methods that take and give JSON. A call is rejected if the process dies first. */
  engine: Engine;
  exited: Promise<unknown>;
  signal(signal: NodeJS.Signals): void;
  /** `kill -9`, and waits until it is gone. */
  kill(): Promise<void>;
}

export interface BodyCall {
  node: string;
  runId: string;
  stepId: string;
  attempt: number;
  at: number;
}

export interface Nodes {
  /** With `diesParsing`, the process kills itself when it parses JSON that holds this text. `heapMb` limits its heap. */
  start(name: string, options?: EngineOptions & { diesParsing?: string; heapMb?: number }): Promise<Node>;
  /** What the bodies really did, in order, on every node. */
  calls(stepId?: string): BodyCall[];
  /** Lets the `node.hold` bodies of this node end. */
  release(name: string): void;
}

/** Processes on one store, which are killed when the current test ends. */
export function nodesOn(shared: EngineOptions): Nodes {
  const folder = freshFolder();
  writeFileSync(join(folder, 'calls'), '');
  return {
    start: (name, { heapMb, ...options } = {}) =>
      startNode({ folder, name, options: { ...shared, ...options } }, heapMb),
    calls: (stepId) =>
      readFileSync(join(folder, 'calls'), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line): BodyCall => JSON.parse(line))
        .filter((call) => stepId === undefined || call.stepId === stepId),
    release: (name) => writeFileSync(join(folder, `release-${name}`), ''),
  };
}

async function startNode(settings: object, heapMb?: number): Promise<Node> {
  const child = fork(new URL('node-process.mjs', import.meta.url), [JSON.stringify(settings)], {
    execArgv: heapMb ? [`--max-old-space-size=${heapMb}`] : shortLived,
    serialization: 'advanced',
  });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);

  const replies = new Map<number, (reply: { value?: unknown; error?: object }) => void>();
  child.on('message', (reply: { id: number; value?: unknown; error?: object }) => replies.get(reply.id)?.(reply));
  const call = (method: string, ...args: unknown[]) =>
    new Promise((resolve, reject) => {
      const id = replies.size;
      replies.set(id, ({ value, error }) => (error ? reject(Object.assign(new Error(), error)) : resolve(value)));
      exited.then(() => reject(new Error(`The process died during ${method}`)));
      child.send({ id, method, args }, (error) => error && reject(error));
    });

  await call('open');
  const engine = new Proxy({} as Engine, { get: (_, method: string) => call.bind(null, method) });
  return { engine, exited, signal: (signal) => child.kill(signal), kill };
}

// Prints, for each acknowledgement, whether its data was by then in a write-ahead log file that had been synced since.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const logFiles = new Map();
const synced = [];

function observe(name, observer) {
  const original = fs[name];
  fs[name] = (...args) => {
    const result = original(...args);
    observer(result, ...args);
    return result;
  };
}

observe('openSync', (fd, path) => (String(path).includes('pg_wal') ? logFiles.set(fd, []) : logFiles.delete(fd)));
observe('writeSync', (length, fd, view, offset = 0) => {
  logFiles.get(fd)?.push(Buffer.from(view.buffer, view.byteOffset + offset, length).toString('latin1'));
});
for (const name of ['fsyncSync', 'fdatasyncSync']) {
  observe(name, (_, fd) => synced.push(...(logFiles.get(fd)?.splice(0) ?? [])));
}
syncBuiltinESMExports();

const { createEngine, StepResult } = await import('../../dist/api/index.js');

const report = {};
// Twice, because the header of a log page may cut through one.
const marker = (name) => `<${name} marker> <${name} marker>`;
const check = (name) => {
  report[name] = synced.some((text) => text.includes(`<${name} marker>`));
};

const engine = await createEngine({
  home: process.argv[2],
  bodies: {
    ask: () => StepResult.suspendUntilAnswer(),
    write: () => StepResult.ok({ mutatedState: { out: marker('result') } }),
    successor: () => {
      check('result');
      return StepResult.ok();
    },
  },
});
const steps = [
  { id: 'a', bodyKey: 'ask', outputKey: 'answer' },
  { id: 'b', bodyKey: 'write', after: 'a' },
  { id: 'c', bodyKey: 'successor', after: 'b' },
];
await engine.putTemplate({ id: 'probe', steps });
check('never written');
const { id } = await engine.start('probe', { input: { text: marker('start') } });
check('start');
await engine.wait(id, { orSuspended: true });
await engine.send(id, { type: 'kept', data: marker('event') });
check('event');
await engine.submit(id, 'a', marker('answer'));
check('answer');
await engine.wait(id);
await engine.close();
console.log(JSON.stringify(report));

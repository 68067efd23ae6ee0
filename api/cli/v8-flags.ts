import { setFlagsFromString } from 'node:v8';

/** V8 would spend a second of CPU on optimising the embedded database's WebAssembly, and checking what is never called. */
const forOneCommand = { 'wasm-tier-up': false, 'wasm-dynamic-tiering': false, 'wasm-lazy-validation': true };

let areChanged = false;

/** Makes V8 start the embedded database sooner, at some cost to its top speed. A server should not call this. */
export function favourStartUp(): void {
  // Whoever gave Node such flags has chosen already, and we could not put those back.
  if (process.execArgv.some((flag) => /^--(no-)?(wasm|liftoff)/.test(flag))) return;
  for (const [name, isOn] of Object.entries(forOneCommand)) setFlag(name, isOn);
  areChanged = true;
}

/** V8 accepts cached code only under the flags that it was saved with, so they are put back before it is saved. */
export function restoreV8Flags(): void {
  if (areChanged) for (const [name, isOn] of Object.entries(forOneCommand)) setFlag(name, !isOn);
}

function setFlag(name: string, isOn: boolean): void {
  setFlagsFromString(isOn ? `--${name}` : `--no-${name}`);
}

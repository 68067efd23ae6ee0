import { setTimeout as pause } from 'node:timers/promises';

type Falsy = false | 0 | '' | null | undefined;

/** Asks again and again until the answer is truthy, and gives that answer. A throw ends the wait. */
export async function until<Value>(
  condition: () => Value | Falsy | Promise<Value | Falsy>,
  { what = String(condition), timeoutMs = 30_000 }: { what?: string; timeoutMs?: number } = {},
): Promise<Value> {
  const deadline = performance.now() + timeoutMs;
  for (let delayMs = 1; performance.now() < deadline; delayMs = Math.min(delayMs * 2, 50)) {
    const value = await condition();
    if (value) return value;
    await pause(delayMs);
  }
  throw new Error(`Waited ${timeoutMs} ms in vain for ${what}`);
}

/** A promise that the test settles, to hold a body at a known point. */
export function latch<Value = void>(): { promise: Promise<Value>; open: (value: Value) => void } {
  let open!: (value: Value) => void;
  const promise = new Promise<Value>((resolve) => {
    open = resolve;
  });
  return { promise, open };
}

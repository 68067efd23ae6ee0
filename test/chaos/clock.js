/** Milliseconds on the system's monotonic clock, which all processes of one machine share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

/** The date in milliseconds, whatever the skew. */
export const trueDate = Date.now;

/** Replaces this process's `Date`, and gives the function that sets how far off it is. */
export function skewableDate() {
  let skewMs = 0;
  Date.now = () => trueDate() + skewMs;
  globalThis.Date = new Proxy(Date, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
  });
  return (ms) => {
    skewMs = ms;
  };
}

/** A process that lives for a second or two saves a third of its CPU if V8 optimises nothing and seldom collects. */
export const shortLived = [
  '--liftoff-only',
  '--wasm-lazy-validation',
  '--no-opt',
  '--min-semi-space-size=16',
  '--single-threaded-gc',
];

export * from './engine.ts';
export * from './runs.ts';
export * from './steps.ts';
export * from './store.ts';
export * from './until.ts';

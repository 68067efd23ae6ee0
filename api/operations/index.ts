import { tokenOperations } from './tokens.ts';

/** The engine's own operations. Plugins bring the others. */
export const engineOperations = [...tokenOperations];

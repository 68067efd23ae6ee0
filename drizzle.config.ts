import { defineConfig } from 'drizzle-kit';

// This covers the engine's own tables. A plugin migrates its tables itself, and they are in no current snapshot.
export default defineConfig({ dialect: 'postgresql', schema: './db/schema/*.ts', out: './db/migrations' });

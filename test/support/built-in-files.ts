import { readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';

const bodies = fileURLToPath(new URL('../../bodies', import.meta.url));
const files = readdirSync(bodies, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.yaml'));

/** The path of each built-in template, by id. */
export const builtInFiles = Object.fromEntries(files.map((path) => [parse(path).name, join(bodies, path)]));

import { readFileSync } from 'node:fs';
import * as library from 'runchart';
import * as plugin from 'runchart/plugin';
import * as testing from 'runchart/testing';
import { createProgram } from '../../api/cli/program.ts';

const read = (file: string) => readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8');

/** Every name that a user's program can depend on, a line each. */
export function surfaceOf({ engine, context, openApi }): string[] {
  const { paths, components } = openApi;
  const { StepResult, StepKind, BuiltInBodyKeys } = library;
  const lines = [
    ...Object.keys(JSON.parse(read('package.json')).exports).map((entry) => `entry ${entry}`),
    ...exportsOf('runchart', library, 'api/index.ts'),
    ...exportsOf('runchart/plugin', plugin, 'bodies/plugin-api.ts'),
    ...['github', 'tickets'].flatMap((name) => exportsOf(`runchart/plugins/${name}`, {}, `bodies/${name}/index.ts`)),
    ...exportsOf('runchart/testing', testing, 'api/testing/index.ts'),
    ...Object.entries({ StepResult, StepKind, BuiltInBodyKeys }).flatMap(([name, value]) => membersOf(name, value)),
    ...membersOf('engine', engine),
    ...membersOf('context', context),
    ...[...read('machines/errors.ts').matchAll(/^ {2}\| '(.+)'/gm)].map(([, code]) => `error ${code}`),
    ...commandsOf(createProgram(), 'command'),
    ...Object.entries(paths).flatMap(([path, methods]) => routesOf(path, methods)),
    ...Object.entries(components.schemas).flatMap(([name, schema]) => fieldsOf(`schema ${name}`, schema)),
    ...engine.listBodies().flatMap(({ key, config }) => fieldsOf(`body ${key}`, config?.properties?.extras)),
    ...fieldsOf('setting', JSON.parse(read('dist/schemas/runchart-project.json'))),
  ];
  return [...new Set(lines)].sort();
}

/** Types leave nothing to look at when the code runs, so they are read from the entry's text. */
function exportsOf(entry: string, values: object, file: string): string[] {
  const listed = [...read(file).matchAll(/^export (?:type )?\{([^}]+)\}/gm)].flatMap(([, names]) => names.split(','));
  const names = [...Object.keys(values), ...listed.map((name) => name.trim().split(' ').at(-1))];
  return names.filter(Boolean).map((name) => `export ${entry} ${name}`);
}

function membersOf(name: string, value: object): string[] {
  const inherited = Object.getPrototypeOf(value) === Object.prototype ? {} : Object.getPrototypeOf(value);
  const keys = [...Object.keys(value), ...Object.getOwnPropertyNames(inherited)];
  return keys.filter((key) => key !== 'constructor').map((key) => `member ${name}.${key}`);
}

function commandsOf(command, parent: string): string[] {
  const name = `${parent} ${command.name()}`;
  const flags = command.options.flatMap(({ short, long }) => [short, long].filter(Boolean));
  return [name, ...flags.map((flag) => `${name} ${flag}`), ...command.commands.flatMap((sub) => commandsOf(sub, name))];
}

function routesOf(path: string, methods): string[] {
  return Object.entries(methods).flatMap(([method, { parameters = [], requestBody, responses }]) => {
    const route = `route ${method.toUpperCase()} ${path}`;
    const jsonOf = (message) => message?.content?.['application/json']?.schema;
    return [
      ...parameters.filter((each) => each.in === 'query').map(({ name }) => `${route} ?${name}`),
      ...fieldsOf(`${route} takes`, jsonOf(requestBody)).slice(1),
      ...Object.entries(responses)
        .filter(([status]) => status < '300')
        .flatMap(([status, response]) => fieldsOf(`${route} gives ${status}`, jsonOf(response))),
    ];
  });
}

function fieldsOf(owner: string, schema): string[] {
  return [owner, ...pathsIn(schema).map((path) => `${owner} ${path}`)];
}

function pathsIn(schema): string[] {
  if (!schema || typeof schema !== 'object') return [];
  const own = Object.entries(schema.properties ?? {}).flatMap(([name, part]) => [
    name,
    ...pathsIn(part).map((path) => `${name}.${path}`),
  ]);
  return [...own, ...[schema.items, schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap(pathsIn)];
}

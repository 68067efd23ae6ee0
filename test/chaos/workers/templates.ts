// The load of the phase with workers. Each template has its definition, and a list of what its runs must have done.
import { join } from 'node:path';

export interface Step {
  /** In an item, this is the step's id followed by the item. */
  name: string;
  /** It must find in its folder the marks of these steps, whether they share it or come as artifacts. */
  needs?: string[];
  isOnce?: boolean;
  /** Steps with the same `pin` start again together when a worker is lost. */
  pin?: string;
}

export interface Template {
  id: string;
  definition: object;
  steps: Step[];
  /** The gate shows the result of this step. */
  gateShows?: string;
  /** The user cancels the run once this step has begun, which never ends by itself. */
  cancelAt?: string;
}

const scriptFile = join(import.meta.dirname, 'step.sh');

/** Results are appended, so that one which counts twice shows in the state. */
const script = (id: string, fields = {}, { name = id, seconds = '{{seconds}}' } = {}) => ({
  id,
  run: `source "$CHAOS_SCRIPT" {{$run.id}} ${name} ${seconds}`,
  env: { CHAOS_SCRIPT: scriptFile },
  outputKey: `by_${id}`,
  reducer: 'append',
  ...fields,
});
const inItem = (id: string, fields = {}) => script(id, fields, { name: `${id}{{item}}` });
const once = { extras: { idempotent: false } };
const items = [0, 1, 2];

export const templates: Template[] = [
  {
    id: 'lone',
    definition: {
      steps: [
        script('make', { runsOn: 'a', artifacts: ['make.mark'] }),
        script('use', { runsOn: 'b', after: 'make', restore: ['make'] }),
      ],
    },
    steps: [{ name: 'make' }, { name: 'use', needs: ['make'] }],
  },
  {
    id: 'block',
    definition: {
      steps: [
        {
          id: 'build',
          runsOn: 'a',
          steps: [
            script('left', { artifacts: ['left.mark'] }),
            script('right'),
            script('away', { runsOn: 'b', after: 'left', restore: ['left'] }),
            script('link', { after: ['left', 'right'], artifacts: ['link.mark'] }),
          ],
        },
        script('use', { runsOn: 'b', after: 'build', restore: ['left', 'link'] }),
      ],
    },
    steps: [
      { name: 'left', pin: 'build' },
      { name: 'right', pin: 'build' },
      { name: 'away', pin: 'build', needs: ['left'] },
      { name: 'link', pin: 'build', needs: ['left', 'right'] },
      { name: 'use', needs: ['left', 'link'] },
    ],
  },
  {
    id: 'items',
    definition: {
      steps: [
        {
          id: 'all',
          runsOn: 'b',
          each: items,
          outputKey: 'items',
          steps: [inItem('write'), inItem('read', { after: 'write' })],
        },
      ],
    },
    steps: items.flatMap((item) => [
      { name: `write${item}`, pin: `item${item}` },
      { name: `read${item}`, pin: `item${item}`, needs: [`write${item}`] },
    ]),
  },
  {
    id: 'gate',
    definition: {
      steps: [
        {
          id: 'review',
          runsOn: 'a',
          steps: [
            script('write'),
            { id: 'gate', after: 'write', ask: '{{by_write}}' },
            script('read', { after: 'gate' }),
          ],
        },
      ],
    },
    steps: [
      { name: 'write', pin: 'review' },
      { name: 'read', pin: 'review', needs: ['write'] },
    ],
    gateShows: 'write',
  },
  {
    id: 'charge',
    definition: { steps: [script('charge', { runsOn: 'a', ...once })] },
    steps: [{ name: 'charge', isOnce: true }],
  },
  {
    id: 'deploy',
    definition: {
      runsOn: 'b',
      steps: [script('build'), script('deploy', { after: 'build', ...once }), script('verify', { after: 'deploy' })],
    },
    steps: [
      { name: 'build', pin: 'run' },
      { name: 'deploy', pin: 'run', needs: ['build'], isOnce: true },
      { name: 'verify', pin: 'run', needs: ['build', 'deploy'] },
    ],
  },
  {
    id: 'cancel',
    definition: { runsOn: 'a', steps: [script('hang', {}, { seconds: '3600' })], finally: [script('tidy')] },
    steps: [
      { name: 'hang', pin: 'run' },
      { name: 'tidy', pin: 'run' },
    ],
    cancelAt: 'hang',
  },
];

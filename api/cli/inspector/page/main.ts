/*! Bundled with @statelyai/inspect, xstate, fast-safe-stringify and safe-stable-stringify, each under the MIT licence. */
import { createBrowserInspector } from '@statelyai/inspect';
import { feed, type Inspector, type Transition, uncut } from './feed.ts';

const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
const runId = element('run').textContent ?? '';
const history: Transition[] = [];
let inspector: Inspector | undefined;

function stepsOf(event: { step?: string; results?: { step: string }[] }): string {
  return event.results?.map(({ step }) => step).join(', ') ?? event.step ?? '';
}

const stream = new EventSource('transitions');
stream.addEventListener('message', ({ data }) => {
  const transition: Transition = JSON.parse(data);
  history.push(transition);
  if (inspector) feed(inspector, runId, transition);
  const { actor, event, snapshot } = transition;
  const line = element('events').appendChild(document.createElement('li'));
  line.textContent = `${actor ? `${actor.id}: ` : ''}${event.type} ${stepsOf(event as object)}`;
  if (actor) return;
  element('status').textContent = snapshot.status === 'done' ? `The run is ${snapshot.value}.` : 'Following the run.';
});
stream.addEventListener('end', () => stream.close());
// The stream is closed after an error, because reconnecting would repeat the history.
stream.addEventListener('error', (event) => {
  stream.close();
  element('status').textContent = event instanceof MessageEvent ? event.data : 'The runchart command has stopped.';
});

// Creating the inspector opens Stately's page, so it is created only when the user clicks.
element('open').addEventListener(
  'click',
  () => {
    inspector = createBrowserInspector(uncut);
    for (const transition of history) feed(inspector, runId, transition);
    element('open').setAttribute('disabled', '');
    element('consent').textContent =
      'The inspector is in another tab. If you close it, reload this page to open it again.';
  },
  { once: true },
);

import { html } from 'hono/html';
import type { PipelineRun } from '../../../machines/run.ts';

export function pageFor({ id, templateId }: PipelineRun): ReturnType<typeof html> {
  return html`<!doctype html>
<html lang="en">
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width">
  <title>${templateId} &middot; Runchart</title>
  <link rel="icon" href="data:,">
  <style>
    :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
    body { max-width: 44rem; margin: 3rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
    h1 { margin-bottom: 0; }
    button { font: inherit; padding: 0.5rem 1rem; }
    code, ol { font: 14px/1.6 ui-monospace, monospace; }
  </style>
  <h1>${templateId}</h1>
  <code id="run">${id}</code>
  <p id="consent">The inspector is a page hosted at stately.ai. Opening it hands that page this run's chart, input,
    state and events. Until then, they go nowhere.</p>
  <button id="open" type="button">Open the Stately inspector</button>
  <h2>Events</h2>
  <p id="status" role="status">Reading the history.</p>
  <ol id="events"></ol>
  <script type="module" src="page.js"></script>
</html>`;
}

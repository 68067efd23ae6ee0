// The operation that gives a run's whole log as one text, step by step.
import { Readable } from 'node:stream';
import { z } from 'zod';
import { listLogWriters, readLogEntries } from '../../db/history.ts';
import { attemptThatLogged, attemptTitle, type StepAttempt } from '../../machines/attempt.ts';
import { pathOf } from '../../machines/chart/frame.ts';
import { allStepsOf } from '../../machines/template/model.ts';
import { byId, engineOperation } from './define.ts';
import { webStreamOf } from './responses.ts';
import { selectionFields, selectSteps } from './step-selection.ts';

const entriesPerRead = 200;

export const logText = engineOperation({
  name: 'logText',
  summary: "Download a run's whole log as text, step by step and attempt by attempt",
  scope: 'read',
  methodOn: 'none',
  input: byId.extend(selectionFields),
  positional: ['id'],
  /** It resolves before anything is sent, so that a wrong id or step is refused with a status. */
  async handler(input, { service: node, workspace }): Promise<{ pieces: AsyncIterable<string> }> {
    const key = { workspace, id: input.id };
    const { orm } = node.database;
    const { definition, scopes, ...selection } = await selectSteps(node, workspace, input);
    const places = new Map(allStepsOf(definition).map(({ id }, place) => [id, place]));
    const entries = (await listLogWriters(orm, key, selection))
      .map(({ step, frame, seqs }) => {
        const id = scopes.steps[step]?.id ?? '';
        return { order: [places.get(id) ?? 0, ...pathOf(frame)], address: scopes.addressOf(frame, id), seqs };
      })
      .sort((a, b) => a.order.reduce((found, each, depth) => found || each - (b.order[depth] ?? 0), 0))
      .flatMap(({ address, seqs }) => seqs.map((seq) => ({ address, seq })));
    const text = new LogText((await node.indexes.of(key)).attempts);

    async function* pieces(): AsyncGenerator<string> {
      for (let start = 0; start < entries.length; ) {
        const part = entries.slice(start, start + entriesPerRead);
        const seqs = part.map(({ seq }) => seq);
        const { rows, hasMore } = await readLogEntries(orm, key, seqs);
        let piece = '';
        for (const [index, { address, seq }] of (hasMore ? part.slice(0, rows.length) : part).entries()) {
          const row = rows[index];
          if (row?.seq !== seq) throw new Error('The run was deleted while its log was being read');
          piece += text.add(address, { ...row, call: row.call ?? undefined, at: row.at.toISOString() });
        }
        start += rows.length;
        yield piece;
      }
      yield text.endLines();
    }
    return { pieces: pieces() };
  },
  http: {
    method: 'get',
    path: '/v1/runs/{id}/logs/text',
    operationId: 'getLogText',
    responses: { 200: { description: 'The log so far', content: { 'text/plain': { schema: z.string() } } } },
    async serve({ input, run }) {
      const { pieces } = await run(input);
      const bytes = webStreamOf(Readable.from(pieces, { objectMode: false }));
      return new Response(bytes, {
        headers: { 'Content-Type': 'text/plain; charset=utf-8', 'X-Content-Type-Options': 'nosniff' },
      });
    },
  },
});

/** Puts a heading above each attempt's output, and holds a line back until it is whole, so that streams do not mix in it. */
class LogText {
  readonly #attempts = new Map<string, StepAttempt[]>();
  readonly #unfinished = new Map<string, string>();
  #heading = '';

  constructor(attempts: readonly StepAttempt[]) {
    for (const attempt of attempts) {
      if (!this.#attempts.get(attempt.address)?.push(attempt)) this.#attempts.set(attempt.address, [attempt]);
    }
  }

  add(address: string, entry: { call?: number; at: string; attempt: number; stream: string; text: string }): string {
    const attempt = attemptThatLogged(this.#attempts.get(address) ?? [], entry);
    const heading = `==> ${address}${attempt?.label ? ` (${attempt.label})` : ''}: ${attemptTitle(attempt ?? entry)} <==\n`;
    const start = heading === this.#heading ? '' : `${this.endLines()}${this.#heading && '\n'}${heading}`;
    this.#heading = heading;
    const { stream, text } = entry;
    const end = text.lastIndexOf('\n') + 1;
    const held = this.#unfinished.get(stream) ?? '';
    this.#unfinished.set(stream, end > 0 ? text.slice(end) : held + text);
    return end > 0 ? start + held + text.slice(0, end) : start;
  }

  endLines(): string {
    const lines = [...this.#unfinished.values()].map((line) => line && `${line}\n`);
    this.#unfinished.clear();
    return lines.join('');
  }
}

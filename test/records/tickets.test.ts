import { describe, expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { freshRepo } from '../spaces/repositories.ts';
import { pass, useEngine } from '../support/index.ts';

const host = useEngine();

/** Gives a function that gives the events published since it was last called, as their triggers saw them. */
async function hear(...names: string[]) {
  for (const id of names) await host.save({ id, on: [{ event: id }], steps: [pass('a')] });
  let seen = 0;
  return async () => {
    const runs = (await host.ws.listRuns()).items.filter(({ templateId }) => names.includes(templateId)).reverse();
    await Promise.all(runs.map(({ id }) => host.ws.wait(id)));
    const news = runs.slice(seen).map(({ templateId, input: { workspace_id, ...data } }) => [templateId, data]);
    seen = runs.length;
    return news;
  };
}

describe('a ticket', () => {
  test('publishes each of its six events, and none where nothing changed', async () => {
    const api = await serveApi(host);
    const kinds = ['Created', 'Assigned', 'StatusChanged', 'Completed', 'Failed', 'Cancelled'];
    const heard = await hear(...kinds.map((kind) => `Ticket${kind}`));
    await host.ws.putRepo({ id: 'app', path: freshRepo(), fullName: 'acme/app' });
    const title = 'Fix \0 and \ud800';
    const created = await api.post('/v1/tickets', { title, repoId: 'acme/app' });
    const ticket_id = created.body.id;
    expect([created.status, created.body]).toMatchObject([201, { title, status: 'open', repoId: 'app' }]);
    expect(await heard()).toEqual([['TicketCreated', { ticket_id }]]);

    const patch = async (body) => {
      expect((await api.call('PATCH', `/v1/tickets/${ticket_id}`, { body })).body).toMatchObject(body);
      return heard();
    };
    const changed = (status) => ['TicketStatusChanged', { ticket_id, status }];
    expect(await patch({ assignee: 'coder', body: 'Soon' })).toEqual([
      ['TicketAssigned', { ticket_id, ticket_title: title, ticket_body: 'Soon', repo_id: 'app' }],
    ]);
    expect(await patch({ assignee: 'coder', status: 'open' })).toEqual([]);
    expect(await patch({ status: 'failed', error: 'No disk' })).toEqual([
      changed('failed'),
      ['TicketFailed', { ticket_id, error_message: 'No disk' }],
    ]);
    expect(await patch({ status: 'cancelled' })).toEqual([changed('cancelled'), ['TicketCancelled', { ticket_id }]]);
    expect(await patch({ status: 'done' })).toEqual([changed('done'), ['TicketCompleted', { ticket_id }]]);
    expect(await host.ws.getTicket(ticket_id)).toMatchObject({ error: null, assignee: 'coder' });
  });

  test('is listed by parent and status, refuses what names nothing, and is deleted with its sub-tickets', async () => {
    const { ws } = host;
    const parent = await ws.createTicket({ title: 'Parent' });
    const child = await ws.createTicket({ title: 'Child', parentId: parent.id });
    const done = await ws.updateTicket(parent.id, { status: 'done' });
    expect((await ws.listTickets({ parentId: parent.id })).items).toEqual([child]);
    expect((await ws.listTickets({ status: 'done' })).items).toEqual([done]);
    expect(await ws.listTickets({ limit: 1 })).toEqual({ items: [child], nextCursor: child.id });

    await expect(ws.createTicket({ title: 'a', repoId: 'none' })).rejects.toThrow('no repository "none"');
    await expect(ws.updateTicket(child.id, { error: 'Why' })).rejects.toThrow('Only a failed ticket');
    const other = host.engine.workspace('other');
    await expect(other.createTicket({ title: 'a', parentId: parent.id })).rejects.toThrow('There is no ticket');
    await ws.deleteTicket(parent.id);
    expect((await ws.listTickets()).items).toEqual([]);
  });
});

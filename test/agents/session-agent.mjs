// An ACP agent that keeps its sessions in files, and answers with what it was given. With the argument "forgets" it
// loads every session as empty, and with "plain" it has neither sessions to load nor models to choose.
import { randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [kind] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const chunk = (sessionId, sessionUpdate, text) =>
  send({ method: 'session/update', params: { sessionId, update: { sessionUpdate, content: { type: 'text', text } } } });

let model = 'small';
let servers;
let remembered = [];
const options = ['small', 'large'].map((value) => ({ value, name: value }));
const configOptions = () =>
  kind === 'plain' ? [] : [{ id: 'm', name: 'Model', category: 'model', type: 'select', currentValue: model, options }];

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: kind !== 'plain' } }),
  'session/new'({ mcpServers }) {
    servers = mcpServers.slice(1);
    return { sessionId: randomUUID(), configOptions: configOptions() };
  },
  'session/load'({ sessionId }) {
    if (kind !== 'forgets') remembered = readFileSync(sessionId, 'utf8').trim().split('\n').map(JSON.parse);
    for (const text of remembered) {
      chunk(sessionId, 'user_message_chunk', text);
      chunk(sessionId, 'agent_message_chunk', 'An old reply.');
    }
    return { configOptions: configOptions() };
  },
  'session/set_config_option'({ value }) {
    model = value;
    return { configOptions: configOptions() };
  },
  'session/prompt'({ sessionId, prompt: [{ text }] }) {
    appendFileSync(sessionId, `${JSON.stringify(text)}\n`);
    chunk(sessionId, 'agent_message_chunk', JSON.stringify({ remembered, text, model, servers }));
    return { stopReason: 'end_turn' };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  send({ id, result: methods[method](params) });
}

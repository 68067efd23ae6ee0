// A model on loopback that streams scripted turns, in the wire format of whichever API it is called as.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

export const inputTokens = 1000;
export const outputTokens = 100;

function anthropic({ text, tool, input, isFree }, id, { model }) {
  const usage = { input_tokens: isFree ? 0 : inputTokens, output_tokens: isFree ? 0 : outputTokens };
  const message = { id, type: 'message', role: 'assistant', model, content: [], usage: { ...usage, output_tokens: 0 } };
  const [content_block, delta] = tool
    ? [
        { type: 'tool_use', id: `toolu_${id}`, name: tool, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ];
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

/** Codex offers its one tool as a custom tool, whose input is text. */
function responses({ text, tool, input }, id) {
  const item = tool
    ? { id, type: 'custom_tool_call', call_id: `call_${id}`, name: tool, input }
    : { id, type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  const usage = { input_tokens: inputTokens, output_tokens: outputTokens, total_tokens: inputTokens + outputTokens };
  const saying = [
    { type: 'response.output_item.added', output_index: 0, item: { ...item, content: [] } },
    { type: 'response.output_text.delta', item_id: id, output_index: 0, content_index: 0, delta: text },
  ];
  return [
    { type: 'response.created', response: { id } },
    ...(tool ? [] : saying),
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id, status: 'completed', output: [item], usage } },
  ];
}

function chatCompletions({ text, tool, input }, id, { model }) {
  const call = { index: 0, id, type: 'function', function: { name: tool, arguments: JSON.stringify(input) } };
  const delta = { role: 'assistant', ...(tool ? { tool_calls: [call] } : { content: text }) };
  const usage = {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
  const chunks = [
    { choices: [{ index: 0, delta, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason: tool ? 'tool_calls' : 'stop' }] },
    { choices: [], usage },
  ];
  return [...chunks.map((chunk) => ({ id, object: 'chat.completion.chunk', created: 0, model, ...chunk })), '[DONE]'];
}

function gemini({ text, tool, input }) {
  const content = { role: 'model', parts: [tool ? { functionCall: { name: tool, args: input } } : { text }] };
  const usageMetadata = {
    promptTokenCount: inputTokens,
    candidatesTokenCount: outputTokens,
    totalTokenCount: inputTokens + outputTokens,
  };
  return [{ candidates: [{ index: 0, content, finishReason: 'STOP' }], usageMetadata }];
}

const formats = Object.entries({
  '/messages': anthropic,
  '/responses': responses,
  '/chat/completions': chatCompletions,
  ':streamGenerateContent': gemini,
});

/** Agents also ask for such things as a title, in requests that offer no tools or demand a format. */
const isForTheTask = (body) => (body.input ? !body.text?.format : body.tools?.length > 0);

/**
 * A turn is `{text}`, `{tool, input}` or `{status}`. The last one is played for all further requests. `requests` holds
 * the model and the body, as text, of each request that was given a turn.
 */
export async function startModel(turns) {
  const requests = [];
  let count = 0;
  const server = createServer(async (request, response) => {
    const refuse = (code, message) => {
      const error = { code, message, type: code === 429 ? 'rate_limit_error' : 'invalid_request_error' };
      response.writeHead(code, { 'Content-Type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
    };
    const { pathname } = new URL(request.url, 'http://localhost');
    const [, format] = formats.find(([ending]) => pathname.endsWith(ending)) ?? [];
    if (!format) return refuse(404, 'No such route');
    // This status makes Codex give up on WebSockets at once.
    if (request.method !== 'POST') return refuse(426, 'Only POST');
    const body = await json(request).catch(() => ({}));
    // Claude Code asks for a title in the background, so only timing would decide whether a step pays for it.
    let turn = { text: 'Untitled', isFree: true };
    if (isForTheTask(body)) {
      turn = turns[requests.length] ?? turns.at(-1);
      requests.push({ model: body.model ?? pathname.match(/models\/(.*):/)[1], body: JSON.stringify(body) });
    }
    if (turn.status) return refuse(turn.status, 'The scripted model refuses');
    response.writeHead(200, { 'Content-Type': 'text/event-stream' });
    for (const event of format(turn, `id${++count}`, body)) {
      const data = typeof event === 'string' ? event : JSON.stringify(event);
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

// Local stand-ins for four model APIs. Each streams a scripted reply in its provider's published format.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export type Reply =
  | { text: string; ending?: 'stop' | 'length' | 'refusal' | 'broken' | 'never' }
  | { status: number; retryAfter?: string };

const usage = { input: 1000, output: 200 };
const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)].filter(Boolean);

/** `events` gives those that carry the text, and those that end the reply. */
export const formats = {
  anthropic: {
    path: /^\/v1\/messages$/,
    key: (headers) => headers['x-api-key'],
    texts: (body) => body.messages.map(({ content }) => content[0].text),
    schema: (body) => body.output_config?.format?.schema ?? body.tools?.[0].input_schema,
    error: (message) => ({ type: 'error', error: { type: 'api_error', message } }),
    events(text, ending, body) {
      const tool = body.tools?.[0].name;
      const block = tool ? { type: 'tool_use', id: 'toolu_1', name: tool, input: {} } : { type: 'text', text: '' };
      const delta = (part) =>
        tool ? { type: 'input_json_delta', partial_json: part } : { type: 'text_delta', text: part };
      const reason = { stop: tool ? 'tool_use' : 'end_turn', length: 'max_tokens', refusal: 'refusal' }[ending];
      return [
        [
          {
            type: 'message_start',
            message: { id: 'msg_1', role: 'assistant', model: body.model, usage: { input_tokens: usage.input } },
          },
          { type: 'content_block_start', index: 0, content_block: block },
          ...halves(text).map((part) => ({ type: 'content_block_delta', index: 0, delta: delta(part) })),
        ],
        [
          { type: 'content_block_stop', index: 0 },
          { type: 'message_delta', delta: { stop_reason: reason }, usage: { output_tokens: usage.output } },
          { type: 'message_stop' },
        ],
      ];
    },
  },
  openai: {
    path: /^\/v1\/responses$/,
    key: (headers) => headers.authorization?.replace('Bearer ', ''),
    texts: (body) => body.input.map(({ content }) => (typeof content === 'string' ? content : content[0].text)),
    schema: (body) => body.text?.format?.schema,
    error: (message) => ({ error: { message, type: 'server_error', param: null, code: null } }),
    events(text, ending, body) {
      const item = { type: 'message', id: 'msg_1' };
      const reason = { length: 'max_output_tokens', refusal: 'content_filter' }[ending];
      const response = {
        incomplete_details: reason && { reason },
        usage: { input_tokens: usage.input, output_tokens: usage.output },
      };
      return [
        [
          { type: 'response.created', response: { id: 'resp_1', created_at: 1, model: body.model } },
          { type: 'response.output_item.added', output_index: 0, item },
          ...halves(text).map((delta) => ({ type: 'response.output_text.delta', item_id: item.id, delta })),
        ],
        [
          { type: 'response.output_item.done', output_index: 0, item },
          { type: reason ? 'response.incomplete' : 'response.completed', response },
        ],
      ];
    },
  },
  google: {
    path: /^\/v1\/models\/[\w-]+:streamGenerateContent\?alt=sse$/,
    key: (headers) => headers['x-goog-api-key'],
    texts: (body) => body.contents.map(({ parts }) => parts[0].text),
    schema: (body) => body.generationConfig?.responseJsonSchema ?? body.generationConfig?.responseSchema,
    error: (message) => ({ error: { code: 500, message, status: 'INTERNAL' } }),
    events: (text, ending) => [
      halves(text).map((part) => ({ candidates: [{ content: { role: 'model', parts: [{ text: part }] } }] })),
      [
        {
          candidates: [{ finishReason: { stop: 'STOP', length: 'MAX_TOKENS', refusal: 'SAFETY' }[ending] }],
          usageMetadata: { promptTokenCount: usage.input, candidatesTokenCount: usage.output },
        },
      ],
    ],
  },
  'openai-compatible': {
    path: /^\/v1\/chat\/completions$/,
    key: (headers) => headers.authorization?.replace('Bearer ', ''),
    texts: (body) => body.messages.map(({ content }) => content),
    schema: (body) => body.response_format?.json_schema?.schema,
    error: (message) => ({ error: { message } }),
    events: (text, ending) => [
      halves(text).map((content) => ({ choices: [{ index: 0, delta: { content } }] })),
      [
        {
          choices: [
            {
              index: 0,
              delta: {},
              finish_reason: { stop: 'stop', length: 'length', refusal: 'content_filter' }[ending],
            },
          ],
        },
        { choices: [], usage: { prompt_tokens: usage.input, completion_tokens: usage.output } },
      ],
    ],
  },
};

/** Serves these replies in order until the test ends. The last one is repeated. */
export async function serveModel(provider: keyof typeof formats, replies: Reply[]) {
  const format = formats[provider];
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    if (!format.path.test(request.url)) return void response.writeHead(404).end();
    const reply = replies[Math.min(requests.length, replies.length - 1)];
    const model = body.model ?? /models\/([\w-]+)/.exec(request.url)[1];
    const closed = once(response, 'close');
    requests.push({
      model,
      key: format.key(request.headers),
      texts: format.texts(body),
      schema: format.schema(body),
      closed,
    });
    if ('status' in reply) {
      response.writeHead(reply.status, { 'Content-Type': 'application/json', 'Retry-After': reply.retryAfter ?? '0' });
      return void response.end(
        JSON.stringify(format.error(`scripted ${reply.status} for ${format.key(request.headers)}`)),
      );
    }
    const { text, ending = 'stop' } = reply;
    const [first, last] = format.events(text, ending, body);
    response.writeHead(200, { 'Content-Type': 'text/event-stream' });
    for (const event of ending === 'broken' || ending === 'never' ? first : [...first, ...last]) {
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    if (ending !== 'never') response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, requests };
}

// A scripted model behind OpenAI's chat completions API. It edits a file, and then hands in its answer.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const submitTool = 'mcp__runchart__submit_output';

function nextCall({ messages, tools }) {
  const folder = JSON.stringify(messages).match(/working in the directory: (.*?)\\n/)?.[1];
  if (!tools || !folder) return undefined;
  const file_path = `${folder}/greeting.txt`;
  const script = [
    ['read_file', { file_path }],
    ['edit', { file_path, old_string: 'Helo', new_string: 'Hello' }],
    // The agent hides MCP tools until they are asked for.
    ['tool_search', { query: `select:${submitTool}` }],
    [submitTool, { output: { summary: 'Mend the greeting' } }],
  ];
  return script[messages.filter(({ role }) => role === 'tool').length];
}

export async function startModel() {
  const model = { requests: 0 };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const call = nextCall(body);
    const id = `call_${++model.requests}`;
    const tool_calls = call && [
      { index: 0, id, type: 'function', function: { name: call[0], arguments: JSON.stringify(call[1]) } },
    ];
    const message = { role: 'assistant', content: call ? null : 'Done.', tool_calls };
    const finish_reason = call ? 'tool_calls' : 'stop';
    const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 };
    const common = { id, created: 0, model: body.model };
    if (!body.stream) {
      response.setHeader('Content-Type', 'application/json');
      return response.end(
        JSON.stringify({
          ...common,
          object: 'chat.completion',
          choices: [{ index: 0, message, finish_reason }],
          usage,
        }),
      );
    }
    const chunks = [
      { choices: [{ index: 0, delta: message, finish_reason: null }] },
      { choices: [{ index: 0, delta: {}, finish_reason }] },
      { choices: [], usage },
    ].map((chunk) => JSON.stringify({ ...common, object: 'chat.completion.chunk', ...chunk }));
    response.setHeader('Content-Type', 'text/event-stream');
    response.end([...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}/v1` });
}

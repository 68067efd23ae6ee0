// An agent that does what its prompt lists, as a plain command or, with an argument, over ACP.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';

const [mode, revision] = process.argv.slice(2);

const pairs = (list) => Object.fromEntries(list.map(({ name, value }) => [name, value]));

/** Over HTTP it does without the SDK's client, which takes longer to load than all the rest takes to run. */
async function callTool(server, params) {
  if (server.url) {
    const response = await fetch(server.url, {
      method: 'POST',
      headers: {
        ...pairs(server.headers),
        'Content-Type': 'application/json',
        Accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    });
    return JSON.parse((await response.text()).match(/\{.*/)[0]).result;
  }
  const { Client } = await import('@modelcontextprotocol/client');
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const versionNegotiation = { mode: revision ? { pin: revision } : 'legacy' };
  const client = new Client({ name: 'agent', version: '1' }, { versionNegotiation });
  await client.connect(new StdioClientTransport({ ...server, env: pairs(server.env) }));
  return client.callTool(params);
}

/** For a prompt in words, `AGENT_REPLIES` maps a text that it may contain to the actions to take. */
function actionsFor(prompt) {
  if (!process.env.AGENT_REPLIES) return JSON.parse(prompt);
  return Object.entries(JSON.parse(process.env.AGENT_REPLIES)).find(([text]) => prompt.includes(text))[1];
}

async function perform(prompt, server, own) {
  const actions = {
    ...own,
    async call([name, args]) {
      const { content } = await callTool(server, { name, arguments: args });
      console.error(`${name} gave: ${content[0].text}`);
    },
    /** Writes down that it has started, with a child of its own, and waits for a file if it is given one. */
    async mark([file, release]) {
      const child = spawn('sleep', ['300'], { stdio: 'ignore' });
      child.unref();
      appendFileSync(file, `${process.pid} ${child.pid}\n`);
      while (release && !existsSync(release)) await pause(10);
    },
    write: ([file, text]) => writeFileSync(file, text),
    sayCwd: () => own.say(process.cwd()),
    complain: (text) => console.error(text.replace(/\$(\w+)/g, (_, name) => process.env[name])),
    exit: (code) => process.exit(code),
  };
  for (const action of actionsFor(prompt))
    for (const [name, value] of Object.entries(action)) await actions[name](value);
}

if (mode === undefined) {
  const headers = [{ name: 'Authorization', value: `Bearer ${process.env.RUNCHART_TASK_TOKEN}` }];
  const say = (text) => new Promise((resolve) => process.stdout.write(text, resolve));
  await perform(readFileSync(0, 'utf8'), { url: process.env.RUNCHART_MCP_URL, headers }, { say });
  process.exit(0);
}

const acp = await import('@agentclientprotocol/sdk/unstable');
const { agent: ours, client: theirs } = acp.methods;
const sessionId = 'session';
let server;
let turns = 0;
acp
  .agent()
  .onRequest(ours.initialize, () => ({
    protocolVersion: 1,
    agentCapabilities: { mcpCapabilities: { http: mode !== 'stdio' } },
  }))
  .onRequest(ours.session.new, ({ params }) => {
    if (mode === 'signed-out') throw acp.RequestError.authRequired();
    [server] = params.mcpServers;
    return { sessionId };
  })
  .onRequest(ours.session.setMode, () => ({}))
  .onRequest(ours.session.prompt, async ({ params, client }) => {
    const response = { stopReason: 'end_turn' };
    const update = (update) => client.notify(theirs.session.update, { sessionId, update });
    const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    // It does not mend its ways when it is reminded.
    if (turns++ > 0) return response;
    await perform(params.prompt[0].text, server, {
      say,
      update,
      respond: (fields) => Object.assign(response, fields),
      async ask(kind) {
        await update({ sessionUpdate: 'tool_call', toolCallId: kind, title: `Try to ${kind}`, kind });
        const options = ['allow_always', 'allow_once', 'reject_once'].map((id) => ({
          optionId: id,
          name: id,
          kind: id,
        }));
        const request = { sessionId, toolCall: { toolCallId: kind }, options };
        const { outcome } = await client.request(theirs.session.requestPermission, request);
        console.error(`${kind}: ${outcome.optionId}`);
      },
    });
    return response;
  })
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));

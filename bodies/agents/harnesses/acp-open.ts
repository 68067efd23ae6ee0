import * as acp from '@agentclientprotocol/sdk/unstable';
import { type Connection, describeError, Refusal } from './acp-connection.ts';
import type { Job } from './job.ts';
import { mcpServerFor } from './mcp-server.ts';

const methods = acp.methods.agent.session;

type OpenedSession = Pick<acp.NewSessionResponse, 'sessionId' | 'configOptions'>;

/** Opens a session with the step's servers, mode and model. Returns its id and the prompt to send to it. */
export async function openSession(job: Job, connection: Connection): Promise<{ sessionId: string; prompt: string }> {
  const { assignment, earlier } = job;
  const { agent, session, setup } = connection;
  const request = { cwd: assignment.folder, mcpServers: serversFor(job, connection), ...setup.session };
  const loaded = await loadEarlierSession(job, connection, request);
  const opened: OpenedSession = loaded ?? (await agent.request<acp.NewSessionResponse>(methods.new, request));
  const { sessionId } = opened;
  if (setup.modeId) await agent.request(methods.setMode, { sessionId, modeId: setup.modeId });
  // A known agent was given its model at launch. Any other agent is asked to select it now.
  if (assignment.model !== undefined && !job.known) await chooseModel(agent, opened, assignment.model);
  // An agent that has lost a session may load an empty one and report no error, so check that it replayed the history.
  const hasHistory = loaded && earlier && session.hasReplayed;
  if (hasHistory) session.centsBefore = earlier.cents;
  await job.keepSession?.({ sessionId, centsBefore: session.centsBefore });
  return { sessionId, prompt: hasHistory ? earlier.prompt : assignment.prompt };
}

function serversFor({ mcp, mcpServers = [] }: Job, { greeting, setup }: Connection): acp.McpServer[] {
  const supportsHttp = Boolean(greeting.agentCapabilities?.mcpCapabilities?.http);
  const unreachable = mcpServers.find((server) => 'url' in server && !supportsHttp);
  if (unreachable) {
    const remedy = 'Define that server with a command';
    throw new Refusal(`cannot honour the step's mcpServers: it cannot reach "${unreachable.name}" by HTTP. ${remedy}`);
  }
  return [...(mcp.url ? [mcpServerFor(mcp, supportsHttp && !setup.needsRelay)] : []), ...mcpServers];
}

async function loadEarlierSession(
  { earlier, log }: Job,
  { agent, greeting }: Connection,
  request: acp.NewSessionRequest,
): Promise<OpenedSession | undefined> {
  if (!earlier || !greeting.agentCapabilities?.loadSession) return undefined;
  const { sessionId } = earlier;
  try {
    return { ...(await agent.request(methods.load, { ...request, sessionId })), sessionId };
  } catch (error) {
    if (!(error instanceof acp.RequestError)) throw error;
    log.note(`could not load its session, and is given the earlier prompts and replies: ${describeError(error)}`);
    return undefined;
  }
}

async function chooseModel(
  agent: acp.ClientContext,
  { sessionId, configOptions }: OpenedSession,
  model: string,
): Promise<void> {
  const refusal = (reason: string): Refusal => new Refusal(`cannot honour the step's model "${model}": ${reason}`);
  const option = configOptions?.find(({ category }) => category === 'model');
  if (option?.type !== 'select') throw refusal('it offers no choice of model. Set the model in its harness instead');
  const choices = option.options.flatMap((each) => ('options' in each ? each.options : [each]));
  const value = (choices.find((each) => each.value === model) ?? choices.find(({ name }) => name === model))?.value;
  if (value === undefined) throw refusal(`its models are ${choices.map((each) => each.value).join(', ')}`);
  const result = await agent.request(methods.setConfigOption, { sessionId, configId: option.id, value });
  const current = result.configOptions.find(({ id }) => id === option.id)?.currentValue;
  if (current !== value) throw refusal(`it stayed with ${current}`);
}

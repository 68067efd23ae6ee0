// Finds the repositories, agents, teams and roles that a template names and runchart.yaml lacks.
import { rolePrefix } from '../../../bodies/agents/definitions.ts';
import { findAgent } from '../../../bodies/agents/roster.ts';
import type { Issue } from '../../../machines/template/issue.ts';
import type { LoadedTemplate } from '../../../machines/template/load.ts';
import { allStepsOf, type PipelineStep } from '../../../machines/template/model.ts';
import { didYouMean, show } from '../../../machines/template/wording.ts';
import { at } from '../../../machines/template/written.ts';
import type { Project } from './project.ts';

interface UnknownName {
  field: 'checkout' | 'repoIds' | 'agentId' | 'teamId';
  noun: string;
  name: string;
  known: string[];
}

/** These are only warnings, because the API can add more of each kind to a workspace. */
export function warnOfUnknownNames({ definition, written }: LoadedTemplate, project: Project): Issue[] {
  // A worker has its own runchart.yaml.
  if (definition.runsOn !== undefined) return [];
  const steps = allStepsOf(definition);
  const onWorkers = new Set(steps.flatMap((step) => (step.config.runsOn ? [step, ...allStepsOf(step)] : [])));
  // A template that asks whether an agent exists is written to do without it.
  const optionalAgents = steps
    .filter(({ bodyKey }) => bodyKey === 'conversation.hasAgent')
    .map(({ config }) => config.agentId);

  return steps
    .filter((step) => !onWorkers.has(step) && !step.config.extras?.allow?.includes('schema'))
    .flatMap((step) =>
      [...unknownRepos(step, project), ...unknownAgents(step, project, optionalAgents)]
        .filter(({ name, known }) => known.length > 0 && !name.includes('{{'))
        .map(({ field, noun, name, known }): Issue => {
          const advice = didYouMean(name, known) || ' Add it there, unless it is saved through the API.';
          const config = written.steps.get(step.id)?.config;
          return {
            severity: 'warning',
            code: 'schema',
            message: `Step ${show(step.id)}: runchart.yaml has no ${noun} ${show(name)}.${advice}`,
            stepId: step.id,
            ...(config && at(config, field).position),
          };
        }),
    );
}

function unknownRepos({ config }: PipelineStep, { engine: { repos = [] } }: Project): UnknownName[] {
  // Without `fullName`, a repository gets its owner/name from its address, which is not read here.
  const exists = (name: string): boolean =>
    repos.some(({ id, fullName }) =>
      name.includes('/') ? !fullName || fullName.toLowerCase() === name.toLowerCase() : id === name,
    );
  const known = repos.flatMap(({ id, fullName }) => [id, fullName ?? id]);
  const field = config.checkout === undefined ? 'repoIds' : 'checkout';
  const names =
    config.checkout === undefined ? config.repoIds?.map((entry) => entry.replace(/@.*/s, '')) : [config.checkout];
  return (names ?? [])
    .filter((name) => name && !exists(name))
    .map((name) => ({ field, noun: 'repository', name, known }));
}

function unknownAgents(
  { config: { agentId, teamId } }: PipelineStep,
  { engine: { agents = [], teams = [] } }: Project,
  optionalAgents: (string | undefined)[],
): UnknownName[] {
  if (teamId && !teams.some(({ id }) => id === teamId)) {
    return [{ field: 'teamId', noun: 'team', name: teamId, known: teams.map(({ id }) => id) }];
  }
  if (!agentId || findAgent(agents, agentId) || optionalAgents.includes(agentId)) return [];
  const known = agents.flatMap(({ id, roles }) => [id, ...roles.map((role) => rolePrefix + role)]);
  return [{ field: 'agentId', noun: agentId.startsWith(rolePrefix) ? 'agent for' : 'agent', name: agentId, known }];
}

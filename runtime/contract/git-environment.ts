/** An engine started from a git hook inherits these, which would point every command at the hook's repository. */
const repositoryVariables =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|QUARANTINE_PATH|(SHALLOW|GRAFT)_FILE|NAMESPACE|PREFIX)$/;

export function withoutRepositoryVariables(environment: NodeJS.ProcessEnv): Record<string, string> {
  const kept = Object.entries(environment).filter(([name]) => !repositoryVariables.test(name));
  return Object.fromEntries(kept.map(([name, value = '']) => [name, value]));
}

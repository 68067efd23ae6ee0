/** Reads a variable of the engine's environment. The error's message goes on from "The agent "x" …". */
export function readSecret(name: string): string {
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  if (!value) throw new Error(`needs the secret ${name}, which is not set in the engine's environment`);
  return value;
}

export function secretsOf(holder: { secrets?: string[] }): (readonly [name: string, value: string])[] {
  return (holder.secrets ?? []).map((name) => [name, readSecret(name)]);
}

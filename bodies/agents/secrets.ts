import type { SecretSource } from '../../runtime/contract/secrets.ts';

/** Reads one of the engine's secrets. The error's message goes on from "The agent "x" …". */
export function readSecret(name: string, secret: SecretSource): string {
  const value = secret(name);
  if (!value)
    throw new Error(`needs the secret ${name}, which is not set in the engine's environment, nor among its secrets`);
  return value;
}

export function secretsOf(
  holder: { secrets?: string[] },
  secret: SecretSource,
): (readonly [name: string, value: string])[] {
  return (holder.secrets ?? []).map((name) => [name, readSecret(name, secret)]);
}

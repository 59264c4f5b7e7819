import type { Secrets } from '@claw/core';
import type { Dialog } from './dialog.ts';

/** Secrets that the user typed, by name. They are stored only once they have been seen to work. */
export type Typed = Record<string, string>;

export function secretNameFor(...words: string[]): string {
  return words.join('_').toUpperCase().replaceAll(/\W/g, '_');
}

/** Runs `work` with these values in the environment, which is where a plugin's secrets are looked up first. */
export async function withEnvironment<Result>(
  values: Record<string, string | undefined>,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  const before = Object.keys(values).map((name) => [name, process.env[name]]);
  setEnvironment(values);
  try {
    return await work();
  } finally {
    setEnvironment(Object.fromEntries(before));
  }
}

/** Puts a secret where the gateway finds it. Only a typed value replaces a stored one. */
export async function keepSecret(
  secrets: Secrets,
  name: string,
  typed: Typed,
  dialog: Dialog,
): Promise<void> {
  const inEnvironment = process.env[name];
  const stored = await withEnvironment({ [name]: undefined }, () => secrets.get(name));
  if (typed[name]) {
    secrets.set(name, typed[name]);
    dialog.say(`Saved ${name} in secrets.env.`);
    if (inEnvironment && inEnvironment !== typed[name]) {
      dialog.warn(
        `${name} has another value in this shell, and that one wins. Remove it with: unset ${name}`,
      );
    }
  } else if (inEnvironment && !stored) {
    secrets.set(name, inEnvironment);
    dialog.say(`Copied ${name} from the environment to secrets.env, so that the gateway has it.`);
  } else if (inEnvironment && inEnvironment !== stored) {
    dialog.warn(
      `secrets.env holds another value of ${name}, which was kept. Replace it with: claw secret set ${name}`,
    );
  }
}

function setEnvironment(values: Record<string, string | undefined>): void {
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}

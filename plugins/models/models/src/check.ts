import type { Finding, Models, ProviderSettings, Secrets } from '@claw/core';
import { messageOf, MINUTE_MS, plural } from '@claw/core/lib';
import type { Directory } from './directory.ts';
import type { ModelHealth } from './health.ts';

/** Below this, the instructions and one file that the agent reads leave no room for a conversation. */
const SMALL_WINDOW = 16_000;
const TRIAL_MS = 3000;

/** Finds what is wrong with each agent's models. Only one that has been failing is called, to see if it still does. */
export async function checkModels(
  models: Models,
  agents: string[],
  directory: Directory,
  health: ModelHealth,
  secrets: Secrets,
): Promise<Finding[]> {
  const named = new Set(agents.flatMap((agent) => models.chain(agent)));
  if (named.size === 0) return [{ problem: 'No model is set up.', fix: 'Run: claw onboard' }];

  async function hasRecovered(model: string): Promise<boolean> {
    try {
      await directory.tryOut(model, AbortSignal.timeout(TRIAL_MS));
    } catch {
      return false;
    }
    health.answered(model);
    return true;
  }

  async function check(model: string): Promise<Finding[]> {
    const { apiKeyEnv, headers = {} } = directory.resolve(model).settings as Partial<ProviderSettings>;
    const inHeaders = Object.values(headers).map((value) =>
      typeof value === 'string' ? '' : value.valueEnv,
    );
    const missing = [apiKeyEnv, ...inHeaders].find((name) => name && !secrets.has(name));
    if (missing)
      return [
        { problem: `${model} needs ${missing}, which is not set.`, fix: `Run: claw secret set ${missing}` },
      ];

    const [failing] = health.failingAmong([model]);
    if (failing && !(await hasRecovered(model))) {
      const minutes = Math.ceil((Date.now() - failing.since) / MINUTE_MS);
      return [
        {
          problem: `${plural(failing.failures, 'request')} in a row failed in the last ${plural(minutes, 'minute')}. ${failing.problem}`,
          fix: 'Put that right, or choose another model with: claw onboard',
        },
      ];
    }
    const window = await models.window(model);
    if (window >= SMALL_WINDOW) return [];
    return [
      {
        problem: `${model} has only ${window} tokens of context, so the agent will forget quickly.`,
        fix: 'Serve it with 32768 or more. For Ollama, restart it with OLLAMA_CONTEXT_LENGTH=32768.',
      },
    ];
  }

  const found = [...named].map((model) =>
    check(model).catch((error: unknown) => [
      { problem: messageOf(error), fix: 'Correct it in config.yaml.' },
    ]),
  );
  return (await Promise.all(found)).flat();
}

import type { Finding, Models, Secrets } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { Directory } from './directory.ts';

/** Below this, the instructions and one file that the agent reads leave no room for a conversation. */
const SMALL_WINDOW = 16_000;

/** Finds what is wrong with each agent's models, without spending a token. */
export async function checkModels(
  models: Models,
  agents: string[],
  directory: Directory,
  secrets: Secrets,
): Promise<Finding[]> {
  const named = new Set(agents.flatMap((agent) => models.chain(agent)));
  if (named.size === 0) return [{ problem: 'No model is set up.', fix: 'Run: claw onboard' }];

  async function check(model: string): Promise<Finding[]> {
    const { apiKeyEnv } = directory.resolve(model).settings;
    if (typeof apiKeyEnv === 'string' && !secrets.has(apiKeyEnv)) {
      return [
        {
          problem: `${model} needs ${apiKeyEnv}, which is not set.`,
          fix: `Run: claw secret set ${apiKeyEnv}`,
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

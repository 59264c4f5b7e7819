import { existsSync, globSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { envLine, envLines, envValues } from '@claw/core/lib/env';
import { parse } from 'yaml';

const MANIFESTS = join(import.meta.dirname, '../../cli/dist/plugins/model-*/package.json');

type Providers = Record<string, { baseUrl?: string; apiKeyEnv?: string }>;

/** All that a fresh home is given in order to reach the model. */
export interface ModelChoice {
  settings: { model: string; thinking?: string; providers: Providers };
  secretsFile: string;
}

interface OwnConfig {
  model?: string;
  thinking?: string;
  providers?: Providers;
  agents?: { main?: { model?: string; thinking?: string } };
}

export function modelAtServer(baseUrl: string, id: string, apiKeyEnv?: string): ModelChoice {
  return {
    settings: { model: `custom/${id}`, providers: { custom: { baseUrl, apiKeyEnv } } },
    secretsFile: secretsFileWith(apiKeyEnv, ownClawHome()),
  };
}

/** The main agent's model, or another `provider/id`. The user's home is only read. */
export function configuredModel(otherModel?: string, clawHome = ownClawHome()): ModelChoice {
  const config: OwnConfig = parse(readIfThere(join(clawHome, 'config.yaml'))) ?? {};
  const { model: ownModel, thinking } = { ...config, ...config.agents?.main };
  const model = otherModel ?? ownModel;
  if (!model) throw new Error('No model is set up. Run `claw onboard`, or give --base-url and --model.');
  if (!model.includes('/')) throw new Error('Write the model as provider/id, or give --base-url with it.');
  const providerName = model.split('/')[0]!;
  const provider = config.providers?.[providerName];
  return {
    settings: { model, thinking, providers: provider ? { [providerName]: provider } : {} },
    secretsFile: secretsFileWith(provider?.apiKeyEnv ?? usualKeyNameOf(providerName), clawHome),
  };
}

function usualKeyNameOf(providerName: string): string | undefined {
  const kind = providerName.split('-')[0]!;
  return globSync(MANIFESTS)
    .map((file) => JSON.parse(readFileSync(file, 'utf8')).claw.contributes?.providers?.[kind])
    .find(Boolean)?.settings.properties.apiKeyEnv.default;
}

function secretsFileWith(keyName: string | undefined, clawHome: string): string {
  if (!keyName) return '';
  const key =
    process.env[keyName] || envValues(envLines(readIfThere(join(clawHome, 'secrets.env')))).get(keyName);
  const line = key && envLine(keyName, key);
  if (!line) throw new Error(`The model needs ${keyName}. Run: claw secret set ${keyName}`);
  return line;
}

function ownClawHome(): string {
  return process.env.CLAW_HOME || join(homedir(), '.claw');
}

function readIfThere(file: string): string {
  return existsSync(file) ? readFileSync(file, 'utf8') : '';
}

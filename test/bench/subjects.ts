import { type ChildProcess, execFileSync } from 'node:child_process';
import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Call } from './bill.ts';
import type { Step } from './days.ts';
import { clawCalls, openClawCalls, type Situation } from './dialects.ts';
import { launcher } from './processes.ts';

export const PEERS = { openclaw: 'openclaw@2026.9.6', pi: '@earendil-works/pi-coding-agent@1.11.0' };
/** Free, since the network namespace is new. */
export const PORT = 18_789;
/** A pause in a day lasts just longer than this, and claw is told that the cache does too. */
export const CACHE_SECONDS = 5;

const ROOT = join(import.meta.dirname, '../..');

export interface Fakes {
  modelUrl: string;
  telegram: { url: string; token: string; owner: number };
}

/** A product, set up as its own onboarding leaves it. */
export interface Installed {
  ask(text: string): Promise<unknown>;
  listSkills?(): Promise<unknown>;
  skillsDir: string;
  workspace?: string;
  callsFor?(step: Step, situation: Situation): Call[];
  /** Lets it fetch from a site on loopback. */
  prepareDays?(site: string): Promise<void>;
  /** Turns on Telegram and the HTTP endpoint. */
  gateway?(): Promise<{ start(): ChildProcess; token: string; agent: string }>;
}

export interface Subject {
  name: string;
  /** What an install puts on disk, Node aside. */
  files(): string[];
  setUp(home: string, fakes: Fakes): Promise<Installed>;
}

function writeJson(file: string, value: object) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}

export const claw: Subject = {
  name: 'claw',
  files() {
    const { files, dependencies = {} } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    const shipped = files
      .filter((entry) => !entry.startsWith('!'))
      .map((entry) => entry.replace(/\/\*\*$/, ''));
    const libraries = Object.keys(dependencies).flatMap((name) => [
      `node_modules/${name}`,
      `node_modules/@${name}`,
    ]);
    return globSync([...shipped, ...libraries], { cwd: ROOT }).map((path) => join(ROOT, path));
  },
  async setUp(home, { modelUrl, telegram }) {
    const env = { MODEL_KEY: 'not-a-real-key', BOT_TOKEN: telegram.token };
    const { start, run } = launcher(join(ROOT, 'cli/bin/claw.js'), home, env);
    await run('onboard', '--yes', '--base-url', modelUrl, '--model', 'mock-1', '--api-key-env', 'MODEL_KEY');
    return {
      ask: (text) => run('ask', text),
      listSkills: () => run('skill', 'list'),
      skillsDir: join(home, '.claw/agents/main/skills'),
      workspace: join(home, '.claw/agents/main'),
      callsFor: clawCalls,
      async prepareDays(site) {
        await run('grant', 'add', '--host', new URL(site).host);
        await run('config', 'set', 'cacheSeconds', String(CACHE_SECONDS));
      },
      async gateway() {
        const flags = [
          '--token-env',
          'BOT_TOKEN',
          '--api-root',
          telegram.url,
          '--owner',
          String(telegram.owner),
        ];
        await run('channel', 'add', 'telegram', ...flags, '--yes');
        const token = (await run('gateway', 'token')).trim();
        return {
          start: () => start('gateway', 'start', '--foreground', '--port', String(PORT)),
          token,
          agent: 'main',
        };
      },
    };
  },
};

export const openClaw = (peers: string): Subject => ({
  name: 'OpenClaw',
  files: () => [join(peers, 'openclaw/node_modules')],
  async setUp(home, { modelUrl, telegram }) {
    const env = {
      OPENCLAW_NO_AUTO_UPDATE: '1',
      OPENCLAW_DISABLE_BONJOUR: '1',
      DO_NOT_TRACK: '1',
      PI_OFFLINE: '1',
    };
    const dir = join(peers, 'openclaw');
    execFileSync('npm', ['rebuild', '--offline'], {
      cwd: dir,
      env: { ...process.env, ...env, HOME: home },
      stdio: 'ignore',
    });
    const { start, run } = launcher(join(dir, 'node_modules/openclaw/openclaw.mjs'), home, env);

    const file = join(home, '.openclaw/openclaw.json');
    writeJson(file, {
      update: { checkOnStart: false },
      telemetry: { enabled: false },
      discovery: { mdns: { mode: 'off' } },
      models: { catalogRefresh: { enabled: false } },
    });
    const flags = `--non-interactive --accept-risk --skip-health --no-install-daemon --auth-choice custom-api-key
      --custom-base-url ${modelUrl} --custom-model-id mock-1 --custom-provider-id mock --custom-api-key not-a-real-key
      --secret-input-mode plaintext --custom-compatibility openai`;
    await run('onboard', ...flags.split(/\s+/));
    // Its first-run ritual would count against it.
    rmSync(join(home, '.openclaw/workspace/BOOTSTRAP.md'), { force: true });

    return {
      ask: (text) => run('agent', '--local', '--agent', 'main', '--message', text),
      listSkills: () => run('skills', 'list'),
      skillsDir: join(home, '.openclaw/workspace/skills'),
      workspace: join(home, '.openclaw/workspace'),
      callsFor: openClawCalls,
      async prepareDays() {
        const config = JSON.parse(readFileSync(file, 'utf8'));
        const web = { fetch: { ssrfPolicy: { allowedHostnames: ['127.0.0.1'] } } };
        writeJson(file, { ...config, tools: { ...config.tools, web } });
      },
      async gateway() {
        const config = JSON.parse(readFileSync(file, 'utf8'));
        const { url: apiRoot, token: botToken, owner } = telegram;
        writeJson(file, {
          ...config,
          gateway: {
            ...config.gateway,
            port: PORT,
            http: { endpoints: { chatCompletions: { enabled: true } } },
          },
          channels: {
            telegram: { enabled: true, botToken, apiRoot, dmPolicy: 'pairing', allowFrom: [String(owner)] },
          },
          commands: { ownerAllowFrom: [`telegram:${owner}`] },
          messages: { inbound: { debounceMs: 0 } },
          logging: { file: join(home, 'openclaw.log') },
        });
        return { start: () => start('gateway', 'run'), token: config.gateway.auth.token, agent: 'openclaw' };
      },
    };
  },
});

export const pi = (peers: string): Subject => ({
  name: 'pi',
  files: () => [join(peers, 'pi/node_modules')],
  async setUp(home, { modelUrl }) {
    const { run } = launcher(join(peers, 'pi/node_modules/.bin/pi'), home, { PI_OFFLINE: '1' });
    const mock = {
      baseUrl: modelUrl,
      api: 'openai-completions',
      apiKey: 'not-a-real-key',
      models: [{ id: 'mock-1' }],
    };
    writeJson(join(home, '.pi/agent/models.json'), { providers: { mock } });
    return {
      ask: (text) => run('-p', '--provider', 'mock', '--model', 'mock-1', text),
      skillsDir: join(home, '.pi/agent/skills'),
    };
  },
});

// A home as a year of ordinary use leaves it, or several times that, made only by commands and by talking to it.
import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { answer, eventsOf, OpenClaw, user } from '../../plugins/owner/import-openclaw/test/openclaw.ts';
import type { FakeOpenAI } from '../fakes/openai.ts';
import { end, launcher, until } from './processes.ts';
import { PORT } from './subjects.ts';

export const ROOT = join(import.meta.dirname, '../..');
export const GATEWAY = `http://127.0.0.1:${PORT}`;
const TOKEN = 'the-token-of-the-benchmark-and-of-nothing-else';
const YEAR = {
  messages: 20_000,
  logs: 365,
  skills: 100,
  jobs: 30,
  attachments: 500,
  agents: 3,
  mcpTools: 50,
};
const DAY_MS = 86_400_000;
const PNG = Buffer.from('89504e470d0a1a0a0000000d4948445200000040000000400802000000', 'hex');

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

export class Year {
  readonly dir: string;
  readonly scale: number;
  readonly model: FakeOpenAI;
  readonly run: (...args: string[]) => Promise<string>;
  gateway?: ChildProcess;
  readonly #start: (...args: string[]) => ChildProcess;
  #seed = 1;

  constructor(dir: string, scale: number, model: FakeOpenAI) {
    [this.dir, this.scale, this.model] = [dir, scale, model];
    const PATH = [
      join(dir, 'bin'),
      dirname(process.execPath),
      join(ROOT, 'node_modules/.bin'),
      process.env.PATH,
    ];
    const claw = launcher(join(ROOT, 'cli/bin/claw.js'), dir, {
      PATH: PATH.join(':'),
      CLAW_GATEWAY_TOKEN: TOKEN,
    });
    [this.run, this.#start] = [claw.run, claw.start];
  }

  write(path: string, content: string | object, mode?: number): string {
    const file = join(this.dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content), { mode });
    return file;
  }

  /** Words by Zipf's law, from `w1` to `w20000`. */
  words(count: number): string {
    const random = () => (this.#seed = (this.#seed * 48_271) % 2_147_483_647) / 2_147_483_647;
    return times(count, () => `w${Math.floor(20_000 ** random())}`).join(' ');
  }

  skill(name: string): string {
    return `---\nname: ${name}\ndescription: Helps with ${this.words(15)}.\n---\n${this.words(300)}\n`;
  }

  /** Writes the OpenClaw home that brings the messages, logs, skills, jobs and agents. */
  writeOpenClaw(): void {
    const agents = ['main', 'coder', ...times(this.#count('agents') - 2, (index) => `agent-${index}`)];
    const openclaw = new OpenClaw(this.dir, {
      models: {
        providers: { mock: { baseUrl: this.model.url, api: 'openai-completions', apiKey: 'not-a-real-key' } },
      },
      agents: {
        defaults: { model: { primary: 'mock/m' } },
        entries: Object.fromEntries(agents.map((name) => [name, {}])),
      },
    });
    const sessions = times(this.#count('messages') / 50, (index) => `session-${index}`);
    const talk = () => times(50, (index) => (index % 2 ? answer(this.words(100)) : user(this.words(20))));
    const events = (id) => eventsOf(id, talk()).map((json, seq) => [id, seq, json, null, 1]);
    openclaw.insert(
      'main',
      'session_windows',
      sessions.map((id) => [id, 'agent:main:main', 1]),
    );
    openclaw.insert('main', 'transcript_events', sessions.flatMap(events));

    for (let ago = 1; ago <= this.#count('logs'); ago++) {
      const day = new Date(Date.now() - ago * DAY_MS).toISOString().slice(0, 10);
      openclaw.write(`workspace/memory/${day}.md`, times(15, () => `- ${this.words(20)}\n`).join(''));
    }
    for (let index = 0; index < this.#count('skills'); index++)
      openclaw.write(`workspace/skills/skill-${index}/SKILL.md`, this.skill(`skill-${index}`));
    const schedule = { kind: 'every', everyMs: 7 * DAY_MS };
    openclaw.jobs(...times(this.#count('jobs'), (index) => ({ name: `job-${index}`, schedule })));
  }

  /** Adds what an import does not bring: an MCP server, an agent on pi, and turns that each carry a picture. */
  async liveIn(): Promise<void> {
    const server = [join(ROOT, 'test/fakes/mcp-stdio.js'), '/dev/null', String(this.#count('mcpTools'))];
    await this.run('mcp', 'add', 'office', '--yes', '--', process.execPath, ...server);
    await this.run('config', 'set', 'agents.coder.engine', 'pi');
    // A year's turns are made in one day.
    await this.run('config', 'set', 'dailyCaps.owner', 'off');

    let left = this.#count('attachments');
    const sendPictures = async () => {
      while (left-- > 0) {
        const url = `data:image/png;base64,${Buffer.concat([PNG, randomBytes(10_000)]).toString('base64')}`;
        const content = [
          { type: 'text', text: this.words(20) },
          { type: 'image_url', image_url: { url } },
        ];
        await this.say(content, { user: `chat-${Math.floor(left / 10)}` });
        this.model.requests.length = 0;
      }
    };
    await this.startGateway();
    await Promise.all(times(20, sendPictures));
    await this.stopGateway();
  }

  async startGateway(): Promise<void> {
    this.gateway = this.#start('gateway', 'start', '--foreground', '--port', String(PORT));
    await until(() =>
      fetch(`${GATEWAY}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
  }

  async stopGateway(): Promise<void> {
    if (this.gateway) await end(this.gateway, 'SIGTERM');
  }

  /** One turn over HTTP, by default in the owner's conversation. */
  async say(content: unknown, more = {}): Promise<string> {
    const response = await fetch(`${GATEWAY}/v1/chat/completions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' },
      body: JSON.stringify({ model: 'main', messages: [{ role: 'user', content }], ...more }),
    });
    if (!response.ok) throw new Error(`The turn failed: ${await response.text()}`);
    return (await response.json()).choices[0].message.content;
  }

  #count(what: keyof typeof YEAR): number {
    return YEAR[what] * this.scale;
  }
}

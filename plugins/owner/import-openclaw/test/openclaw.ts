// A small home in the shape that OpenClaw 2026.9.6 writes. test/real checks that shape against OpenClaw itself.
import { hash } from 'node:crypto';
import { cpSync, globSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { zstdCompressSync } from 'node:zlib';

export const [ANN, BOB, CLUB] = ['100001', '100002', '-1002000000002'];
export const BOT = '7000000001:marker-of-the-bot';
const FIRST_DAY = Date.parse('2026-05-01T08:00:00Z');

const STATE = `
  CREATE TABLE cron_jobs (store_key, job_id, declaration_key, job_json);
  CREATE TABLE cron_job_scratch (store_key, job_id, content);
  CREATE TABLE channel_pairing_allow_entries (channel_key, account_id, entry, sort_order);
  CREATE TABLE secret_store_entries (scope_kind, name, value, deleted_at_ms);
  CREATE TABLE config_machine_state (state_key, value_json);`;
const AGENT = `
  CREATE TABLE session_windows (session_id PRIMARY KEY, session_key, created_at);
  CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at, PRIMARY KEY (session_id, seq));
  CREATE TABLE session_transcript_archives (session_id, session_key, archive_blob, archive_name, created_at);
  CREATE TABLE session_transcript_cold_archives (session_id, archive_blob, archive_name, archived_at);`;

export const from = (senderId: string, content: string) => ({
  role: 'user',
  content,
  __openclaw: { senderId, senderIsOwner: senderId === ANN, transport: { channel: 'telegram' } },
});
export const user = (text: string) => ({ role: 'user', content: [{ type: 'text', text }] });
export const answer = (text: string) => ({
  role: 'assistant',
  content: [{ type: 'text', text }],
  provider: 'mock',
  model: 'm',
});
export const skill = (name: string, more = '') =>
  `---\nname: ${name}\ndescription: Helps with ${name}.\n${more}---\nDo it well.\n`;

export function eventsOf(session: string, messages: object[]): string[] {
  const events = messages.map((message, index) => ({
    type: 'message',
    id: `${session}-${index}`,
    timestamp: new Date(FIRST_DAY + index * 1000).toISOString(),
    message,
  }));
  return [{ type: 'session', version: 4, id: session }, ...events].map((event) => JSON.stringify(event));
}

export class OpenClaw {
  readonly dir: string;
  readonly #userHome: string;
  readonly #databases = new Map<string, DatabaseSync>();

  constructor(userHome: string, config: object = {}) {
    this.#userHome = userHome;
    this.dir = join(userHome, '.openclaw');
    this.write('openclaw.json', config);
  }

  write(path: string, content: string | Uint8Array | object): string {
    const file = join(this.dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      file,
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
    return file;
  }

  /** Adds rows to the state's database, or an agent's. As after a crash, they are only in its write-ahead log. */
  insert(agent: string | undefined, table: string, rows: unknown[][]): void {
    const path = agent ? `agents/${agent}/agent/openclaw-agent.sqlite` : 'state/openclaw.sqlite';
    const live = join(this.#userHome, `${agent}.sqlite`);
    if (!this.#databases.has(live)) {
      this.#databases.set(live, new DatabaseSync(live));
      this.#databases
        .get(live)
        .exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; ${agent ? AGENT : STATE}`);
    }
    const database = this.#databases.get(live);
    const insert = database.prepare(
      `INSERT OR REPLACE INTO ${table} VALUES (${rows[0].map(() => '?').join()})`,
    );
    database.exec('BEGIN');
    for (const row of rows) insert.run(...(row as string[]));
    database.exec('COMMIT');
    for (const ending of ['', '-wal']) cpSync(live + ending, join(this.dir, path + ending));
  }

  session(key: string, messages: object[], id = key): void {
    const agent = key.split(':')[1];
    const stored = (json) => (json.length > 1000 ? [null, zstdCompressSync(json)] : [json, null]);
    this.insert(agent, 'session_windows', [[id, key, FIRST_DAY]]);
    this.insert(
      agent,
      'transcript_events',
      eventsOf(id, messages).map((json, seq) => [id, seq, ...stored(json), FIRST_DAY]),
    );
  }

  jobs(...jobs: Record<string, unknown>[]): void {
    const usual = {
      schedule: { kind: 'every', everyMs: 3_600_000 },
      payload: { kind: 'agentTurn', message: 'Look.' },
    };
    this.insert(
      undefined,
      'cron_jobs',
      jobs.map((job) => [
        'jobs',
        job.name,
        job.declarationKey ?? null,
        JSON.stringify({ id: job.name, ...usual, ...job }),
      ]),
    );
  }
}

/** Each path below a folder, with its time and content. */
export function fingerprint(dir: string): string[] {
  return ['', ...globSync(['**', '**/.*', '**/.*/**'], { cwd: dir })]
    .toSorted((a, b) => a.localeCompare(b))
    .map((name) => {
      const stats = lstatSync(join(dir, name));
      return `${name} ${stats.mtimeMs} ${stats.isFile() ? hash('sha1', readFileSync(join(dir, name))) : ''}`;
    });
}

export const TELEGRAM = {
  channels: {
    telegram: { botToken: BOT, apiRoot: 'http://127.0.0.1:9', allowFrom: [`tg:${ANN}`, Number(BOB)] },
  },
  commands: { ownerAllowFrom: [`telegram:${ANN}`] },
};

/** Two agents, a bot with an owner, a guest and a group, and some of everything. */
export function livedIn(
  userHome: string,
  { modelUrl = 'http://127.0.0.1:9/v1', apiRoot = 'http://127.0.0.1:9', botToken = BOT } = {},
) {
  const openclaw = new OpenClaw(userHome, {
    models: {
      providers: { mock: { baseUrl: modelUrl, api: 'openai-completions', apiKey: 'marker-of-mock' } },
    },
    agents: {
      defaults: { model: { primary: 'mock/m' }, userTimezone: 'Europe/Oslo' },
      entries: { main: {}, work: {} },
    },
    channels: {
      telegram: { botToken, apiRoot, allowFrom: [ANN], groupPolicy: 'open', groups: { [CLUB]: {} } },
      irc: {},
    },
    bindings: [{ agentId: 'work', match: { channel: 'telegram', peer: { kind: 'group', id: CLUB } } }],
    commands: TELEGRAM.commands,
    gateway: { auth: { token: 'marker-of-the-gateway' } },
    skills: { entries: { tides: { apiKey: 'marker-of-tides' } } },
  });
  openclaw.write('workspace/SOUL.md', 'Speak like a harbour pilot.\n');
  openclaw.write('workspace/TOOLS.md', 'The model key is marker-of-mock.\n');
  openclaw.write('workspace/MEMORY.md', '- The boat is called Petrel.\n'.repeat(100));
  openclaw.write('workspace/memory/2026-05-01.md', '- Bought a sextant in Bergen.\n');
  openclaw.write('workspace/charts/north/oslo.txt', 'Deep.\n');
  openclaw.write('workspace/skills/packing/SKILL.md', skill('packing'));
  openclaw.write(
    'workspace/skills/tides/SKILL.md',
    skill('tides', 'metadata: {"openclaw": {"primaryEnv": "TIDES_KEY"}}\n'),
  );
  openclaw.write('workspace/skills/tides/.clawhub/origin.json', { slug: 'tides' });
  openclaw.write('workspace-work/SOUL.md', 'Be brief.\n');
  openclaw.insert(undefined, 'channel_pairing_allow_entries', [['telegram', 'default', BOB, 0]]);
  openclaw.insert(undefined, 'cron_job_scratch', [['jobs', 'beat', '- Check the anchor.']]);
  openclaw.jobs(
    { name: 'beat', declarationKey: 'heartbeat:main' },
    { name: 'Brief', delivery: { channel: 'telegram', to: ANN } },
  );
  openclaw.session('agent:main:main', [
    from(ANN, 'My locker code is walrus, and the token is marker-of-the-gateway.'),
    {
      role: 'assistant',
      content: [{ type: 'toolCall', id: 'c', name: 'exec', arguments: { command: 'echo marker-of-tides' } }],
    },
    {
      role: 'toolResult',
      toolCallId: 'c',
      content: [{ type: 'text', text: 'A line on the lighthouse.\n'.repeat(99) }],
    },
    answer('Noted.'),
    from(BOB, 'I like quinces.'),
    answer('Quinces it is.'),
    from(ANN, 'Now for the mooring.'),
    {
      role: 'assistant',
      content: [{ type: 'toolCall', id: 'cut', name: 'write', arguments: { path: 'ran', content: '' } }],
    },
  ]);
  openclaw.session(`agent:work:telegram:group:${CLUB}`, [
    from(ANN, 'The regatta is on Sunday.'),
    answer('Good.'),
  ]);
  return openclaw;
}

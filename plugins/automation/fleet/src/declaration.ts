// Reads an agent's manifest.json, and holds it to the rules that a schema cannot state.
import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, posix } from 'node:path';
import { expandHome, messageOf, readUtf8 } from '@claw/core/lib';
import { parseJson } from '@claw/core/lib/json';
import { parseClock } from '@claw/core/lib/schedule';
import { refuseUnedited, missingSource } from './example-files.ts';
import { parseCronMessage } from './cron-message.ts';
import { refuse } from './refusal.ts';
import { type Declaration, SCHEMA } from './schema.ts';
import type { Ctx } from './context.ts';

export const MANIFEST = 'manifest.json';
export const IDENTITY_FILES = ['SOUL.md', 'IDENTITY.md'];

const MAX_MANIFEST_BYTES = 1024 * 1024;
const ID = /^[a-z\d][a-z\d_-]{0,39}$/;
const ID_RULE = 'must be up to 40 lower-case letters, digits, - and _';

/** What the agent has learned is its own, so a deploy only gives it a start. */
export function isLearned(path: string): boolean {
  return /^((MEMORY|USER|HEARTBEAT)\.md$|(memories|logs)\/)/i.test(path);
}

export function readDeclaration(ctx: Ctx, dir: string): Declaration {
  const file = join(dir, MANIFEST);
  if (!existsSync(file)) throw new Error(missingSource(dir, MANIFEST));
  if (statSync(file).size > MAX_MANIFEST_BYTES) throw new Error(`${file} is over the limit of 1 MiB.`);
  const text = readUtf8(file)!;
  refuseUnedited([[file, text]]);

  const heading = `${file} is not valid:`;
  let declared: Declaration;
  try {
    declared = parseJson(text);
  } catch (error) {
    throw new Error(`${heading} ${messageOf(error)}`, { cause: error });
  }
  refuse(heading, ctx.use('host').validate(SCHEMA, declared));
  tidy(declared);
  refuse(heading, [...nameProblems(declared), ...fileProblems(declared), ...cronProblems(declared)]);
  return declared;
}

/** Gives each path one spelling. */
function tidy(declared: Declaration): void {
  declared.scripts = declared.scripts.map((path) => posix.normalize(path));
  for (const file of declared.config_files) file.src = posix.normalize(file.src);
  for (const file of declared.state_files) file.path = posix.normalize(file.path);
  if (declared.smoke_test?.script) declared.smoke_test.script = posix.normalize(declared.smoke_test.script);
}

/** The script of the smoke test and the health probe. */
export function findProbePath({ smoke_test, scripts }: Declaration): string | undefined {
  return smoke_test?.script ?? scripts.find((path) => /^scripts\/heartbeat\.\w+$/.test(path));
}

function* nameProblems({ agent_id, workspace, telegram, secrets, crons }: Declaration): Generator<string> {
  if (!ID.test(agent_id)) yield `agent_id ${ID_RULE}`;
  if (agent_id === 'shared') yield 'agent_id cannot be "shared", which is the name of the shared library';
  if (workspace && !isAbsolute(expandHome(workspace))) yield 'workspace must begin with / or ~/';
  if (telegram && !ID.test(telegram.account)) yield `telegram.account ${ID_RULE}`;

  const named = {
    'telegram.bot_token_env': telegram ? [telegram.bot_token_env] : [],
    'each of secrets': [...secrets, ...crons.flatMap((cron) => cron.secrets)],
  };
  for (const [key, names] of Object.entries(named)) {
    if (names.some((name) => !/^[A-Za-z_]\w*$/.test(name)))
      yield `${key} must be the name of a secret, such as MY_TOKEN, and not its value`;
  }
}

function* fileProblems(declared: Declaration): Generator<string> {
  const { config_files, state_files, scripts, smoke_test } = declared;
  const inWorkspace = [...config_files.map(({ src }) => src), ...state_files.map(({ path }) => path)];
  for (const path of [...inWorkspace, ...scripts]) {
    if (/^(\/|~|\.\.?(\/|$))|\/$|[\\\p{Cc}]/u.test(path))
      yield `${JSON.stringify(path)} must be a file inside the agent's folder, written as in data/list.json`;
  }
  for (const path of scripts) {
    if (!path.startsWith('scripts/')) yield `the script ${JSON.stringify(path)} must be in scripts/`;
  }

  // Some file systems ignore letter case.
  const folded = inWorkspace.map((path) => path.toLowerCase());
  for (const [index, path] of folded.entries()) {
    const name = JSON.stringify(inWorkspace[index]);
    if (/^scripts(\/|$)|(^|\/)\.git(\/|$)/.test(path)) yield `${name} cannot be in scripts/ or .git/`;
    if (folded.some((other, at) => (other === path && at < index) || other.startsWith(`${path}/`)))
      yield `${name} is listed twice among config_files and state_files`;
  }
  for (const { path } of state_files) {
    if (path.toLowerCase() === 'crons.md') yield 'CRONS.md is generated, so it cannot be a state file';
  }
  for (const name of IDENTITY_FILES) {
    if (!config_files.some(({ src }) => src === name)) yield `config_files must list ${name}`;
  }
  for (const { src, immutable } of config_files) {
    if (immutable && isLearned(src)) yield `${src} is the agent's to change, so it cannot be immutable`;
  }
  if (smoke_test && !scripts.includes(findProbePath(declared) ?? ''))
    yield 'smoke_test.script must be one of those listed in scripts';
}

function* cronProblems({ crons, scripts }: Declaration): Generator<string> {
  for (const [index, { name, cron, message, announce, no_deliver, account }] of crons.entries()) {
    const job = `the cron ${JSON.stringify(name)}:`;
    if (!/^\w[\w-]{0,59}$/.test(name)) yield `${job} its name must be up to 60 letters, digits, - and _`;
    if (crons.findIndex((other) => other.name === name) < index) yield `${job} another has the same name`;
    if (announce && no_deliver) yield `${job} it cannot have both announce and no_deliver`;
    if (account !== undefined && !ID.test(account)) yield `${job} its account ${ID_RULE}`;
    for (const check of [() => parseClock({ cron }, 'UTC'), () => parseCronMessage(message, scripts)]) {
      try {
        check();
      } catch (error) {
        yield `${job} ${messageOf(error)}`;
      }
    }
  }
}

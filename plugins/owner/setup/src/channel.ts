import type { CliRun, Login } from '@claw/core';
import { expectedSenderId, kindOf, messageOf } from '@claw/core/lib';
import { askHidden, askText, askYes, Dialog, nonEmpty } from './dialog.ts';
import { loginPrompt } from './login.ts';
import { keepSecret, secretNameFor, type Typed, withEnvironment } from './secrets.ts';
import { type Field, fieldsOf, isSecret, secretsOf, type SetupContext } from './settings.ts';

type Settings = Record<string, unknown>;

interface Flags {
  owner?: string;
  agent?: string;
  account?: string;
}

/** An account on its way into config.yaml. */
interface Account {
  name: string;
  kind: string;
  fields: Record<string, Field>;
  /** All of them, with their defaults. */
  settings: Settings;
}

export async function addChannel(ctx: SetupContext, run: CliRun<Flags>): Promise<number> {
  const host = ctx.use('host');
  const { owner: givenOwner, agent, account: suffix, yes: _, ...given } = run.options;
  if (agent && !host.agents().includes(agent)) {
    throw new Error(`There is no agent "${agent}". Create it first with: claw agent new ${agent}`);
  }
  const { name: kind, declaration } = kindOf(run.args[0]!, ctx.list('channels'))!;
  const expected = givenOwner && expectedSenderId(givenOwner, declaration);
  if (expected) throw new Error(`--owner must be ${expected}. Leave it out to pair with a code instead.`);
  const name = suffix ? `${kind}-${suffix}` : kind;
  const saved = savedSettings(ctx, name);
  const dialog = new Dialog(host, run, `${saved ? 'Change' : 'Add'} ${name}`);
  if (dialog.live && declaration.guide && !saved) dialog.say(declaration.guide);

  const { fields, required } = fieldsOf(declaration.settings);
  const changes: Settings = given;
  for (const [key, field] of Object.entries(fields)) {
    if (key in changes || (saved && key in saved)) continue;
    // A second account has secrets of its own.
    if (isSecret(key) && typeof field.default === 'string')
      changes[key] = secretNameFor(field.default, ...(suffix ? [suffix] : []));
    else if (required.includes(key) && field.default === undefined)
      changes[key] = await askSetting(ctx, name, key, field, dialog);
  }
  const account = {
    name,
    kind,
    fields,
    settings: host.instance('channels', name, { ...saved, ...changes }).settings,
  };
  refuseSharedSecrets(ctx, account);
  const { identity = name, user, typed } = await signIn(ctx, account, dialog, !saved);
  const owner = givenOwner ?? (user && (await isOwner(user, dialog)) ? user : undefined);

  for (const [, secret] of secretsOf(account.settings)) await keepSecret(ctx.secrets, secret, typed, dialog);
  if (agent) changes.agent = agent;
  const entries = Object.entries(changes).map(([key, value]): [string[], unknown] => [
    ['channels', name, key],
    value,
  ]);
  host.configure(saved ? entries : [[['channels', name], changes]]);
  dialog.say(`Saved ${identity} as channels.${name} in ${host.configFile}.`);

  const code = owner ? await run.claw('pair', 'add', name, owner, '--owner') : 0;
  if (code !== 0) return code;
  let pairing = '\nIt answers with a code. Make yourself its owner with: claw pair approve CODE --owner';
  if (declaration.strangers === 'ignore')
    pairing = user
      ? `\nIt ignores strangers. Admit a guest with: claw pair add ${name} ${user}`
      : `\nIt ignores strangers, so first make yourself its owner: claw pair add ${name} YOUR_ID --owner`;
  if (owner) pairing = '';
  dialog.end(
    `Next, run \`claw gateway start\` unless the gateway is running, and send ${identity} a message.${pairing}`,
  );
  return 0;
}

export function removeChannel(ctx: SetupContext, name: string): string {
  const host = ctx.use('host');
  const names = host.instances('channels');
  if (!names.includes(name)) {
    throw new Error(
      `There is no channel "${name}". ${names.length > 0 ? `You have ${names.join(', ')}.` : 'None is set up.'}`,
    );
  }
  const secrets = secretsOf(savedSettings(ctx, name) ?? {});
  host.configure([[['channels', name], undefined]]);
  const remarks = secrets.map(
    ([, secret]) => `Its secret stays. Delete it with: claw secret remove ${secret}`,
  );
  return [`Removed ${name}.`, ...remarks].join('\n');
}

/** Nothing for a new account. A broken one counts as empty, so that it can be mended or removed. */
function savedSettings(ctx: SetupContext, name: string): Settings | undefined {
  const host = ctx.use('host');
  if (!host.instances('channels').includes(name)) return undefined;
  try {
    return host.instance('channels', name).settings;
  } catch {
    return {};
  }
}

async function askSetting(
  ctx: SetupContext,
  account: string,
  key: string,
  field: Field,
  dialog: Dialog,
): Promise<unknown> {
  const words = key.split(/(?=[A-Z])/);
  if (isSecret(key)) return secretNameFor(account, ...words.slice(0, -1));
  const question = field.description ?? key;
  if (!dialog.live) throw new Error(`--${words.join('-').toLowerCase()} is missing: ${question}`);
  if (field.type === 'boolean') return askYes(question);

  return askText(question, (text) => {
    let value: unknown = nonEmpty(text);
    if (field.type === 'array') value = text.split(/\s*,\s*/);
    if (field.type === 'integer' || field.type === 'number') value = Number(text);
    const [problem] = ctx.use('host').validate(field, value);
    if (problem) throw new Error(problem);
    return value;
  });
}

/** Two accounts with one token would take each other's messages. */
function refuseSharedSecrets(ctx: SetupContext, { name, kind, settings }: Account): void {
  const secrets = secretsOf(settings);
  for (const other of ctx.use('host').instances('channels')) {
    if (other === name || kindOf(other, ctx.list('channels'))?.name !== kind) continue;
    const theirs = savedSettings(ctx, other)!;
    if (secrets.length > 0 && secrets.every(([key, secret]) => theirs[key] === secret)) {
      throw new Error(`${other} uses ${secrets[0]![1]} already. Each account needs a secret of its own.`);
    }
  }
}

/** Logs a new account in, or else asks for the missing secrets until they work or the user gives up. */
async function signIn(
  ctx: SetupContext,
  account: Account,
  dialog: Dialog,
  isNew: boolean,
): Promise<Partial<Login> & { typed: Typed }> {
  const channel = await ctx.load('channels', account.kind);
  const typed: Typed = {};
  if (channel.login && isNew) return { ...(await channel.login(loginPrompt(account, dialog))), typed };
  const typable = channel.login ? [] : secretsOf(account.settings);
  for (let again = false; ; again = true) {
    for (const [key, secret] of typable) {
      if (!again && ctx.secrets.get(secret)) continue;
      if (!dialog.live)
        throw new Error(`${secret} is not set. Export it, or store it with: claw secret set ${secret}`);
      typed[secret] = await askHidden(questionFor(secret, account.fields[key]), true);
    }
    try {
      const verify = async (): Promise<string | undefined> => channel.verify?.(account.settings);
      return {
        identity: await dialog.during(`Signing in to ${account.kind}`, () => withEnvironment(typed, verify)),
        typed,
      };
    } catch (error) {
      if (!dialog.live) throw new Error(`${messageOf(error)}\nNothing was changed.`, { cause: error });
      dialog.warn(messageOf(error));
      if (!(await askYes('Try again?'))) throw new Error('Nothing was changed.', { cause: error });
    }
  }
}

/** The setting is the secret's name, and its description says so, but here the user gives the value. */
function questionFor(secret: string, field: Field | undefined): string {
  const what = field?.description?.replace(/^The (?:(?:name of the )?secret that holds the )?/i, 'the ');
  return what ? `Paste ${what} (kept as ${secret})` : `Paste the value of ${secret}`;
}

async function isOwner(user: string, dialog: Dialog): Promise<boolean> {
  return !dialog.live || askYes(`${user} logged in. Is that you? It gets all your rights.`);
}

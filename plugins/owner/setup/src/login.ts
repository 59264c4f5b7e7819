import { createInterface } from 'node:readline';
import { styleText } from 'node:util';
import type { CliRun, LoginPrompt } from '@claw/core';
import { renderUnicodeCompact } from 'uqr';
import { askText, Dialog, nonEmpty } from './dialog.ts';
import type { SetupContext } from './settings.ts';

export async function loginChannel(ctx: SetupContext, run: CliRun<{ owner?: boolean }>): Promise<number> {
  const host = ctx.use('host');
  const [name = ''] = run.args;
  if (!host.instances('channels').includes(name)) {
    throw new Error(`There is no channel "${name}". \`claw channel add\` sets one up and logs it in.`);
  }
  const { kind, settings } = host.instance('channels', name);
  const channel = await ctx.load('channels', kind);
  if (!channel.login) throw new Error(`${name} has no login. Change it with: claw channel add ${kind}`);

  const dialog = new Dialog(host, run, `Log in to ${name}`);
  const { identity, user } = await channel.login(loginPrompt({ name, settings }, dialog));
  // Nothing in config changes, but a running gateway must connect afresh.
  host.configure([]);

  // Whoever logs in again may be a guest, so their rights change only on request.
  if (user && run.options.owner) {
    const code = await run.claw('pair', 'add', name, user, '--owner');
    if (code !== 0) return code;
  } else if (user) {
    dialog.say(`If ${user} is you, and not yet its owner, run: claw pair add ${name} ${user} --owner`);
  }
  dialog.end(`Logged in to ${name} as ${identity}.`);
  return 0;
}

export function loginPrompt(
  { name, settings }: Pick<LoginPrompt, 'name' | 'settings'>,
  dialog: Dialog,
): LoginPrompt {
  return {
    name,
    settings,
    say: (text) => dialog.say(text),
    showQr(content) {
      // The blocks are the light squares, so the colours are fixed for terminals with a light theme.
      const rows = renderUnicodeCompact(content, { border: 2 }).split('\n');
      dialog.print(rows.map((row) => styleText(['whiteBright', 'bgBlack'], row)).join('\n'));
    },
    ask: (question) => (dialog.live ? askText(question, nonEmpty) : readAnswer(question, dialog)),
  };
}

async function readAnswer(question: string, dialog: Dialog): Promise<string> {
  dialog.say(question);
  const lines = createInterface({ input: process.stdin });
  try {
    for await (const line of lines) if (line.trim()) return line.trim();
  } finally {
    lines.close();
  }
  throw new Error('The login needs an answer. Run it in a terminal, or give the answer on standard input.');
}

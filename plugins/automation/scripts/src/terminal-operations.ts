import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import type { Delivery, OperationHandlers, TerminalContext, TerminalManifest } from '@claw/core';
import { codeOf, pipedInput, shellQuote } from '@claw/core/lib';
import { callBack, isInsideRun } from '@claw/core/lib/script';
import type { SendParams } from './index.ts';
import type manifest from './manifest.ts';

/** @limit The size of a message of `claw send`. */
const MAX_MESSAGE_BYTES = 256 * 1024;
const SKELETONS: Record<string, string> = { '.py': 'script.py', '.ts': 'script.ts', '.mts': 'script.ts' };

export default function operations(
  ctx: TerminalContext<typeof manifest>,
): OperationHandlers<TerminalManifest<typeof manifest>> {
  return {
    // It prints nothing, so it cannot spoil a script's last line.
    async send({ text: given = '', agent, channel }, { warn }) {
      const text = [given, await pipedInput(given !== '')].join('\n\n').trim();
      if (!text) throw new Error('Say what to send, as in: claw send "The backup has finished."');
      if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES) throw new Error('A message is at most 256 KiB.');
      if (isInsideRun()) {
        if (agent || channel)
          throw new Error("A script sends to its job's chat. Leave out --agent and --channel.");
        await callBack('/send', text);
        return;
      }

      const params: SendParams = { text, agent, channel };
      const [delivery] = await ctx.use('homeClient').call<Delivery[]>('send', params);
      if (!delivery || delivery.status === 'delivered') return;
      if (delivery.status === 'pending')
        return warn(`The message is waiting in the outbox. ${delivery.problem}`);
      throw new Error(`The message's delivery is ${delivery.status}: ${delivery.problem}`);
    },

    'script new'({ file: given }, { cwd }) {
      const skeleton = SKELETONS[extname(given)];
      if (!skeleton) throw new Error('Name a file that ends in .py or .ts.');
      const file = resolve(cwd, given);
      mkdirSync(dirname(file), { recursive: true });
      try {
        writeFileSync(file, readFileSync(join(ctx.packageDir, 'skeletons', skeleton)), {
          flag: 'wx',
          mode: 0o755,
        });
      } catch (error) {
        throw codeOf(error) === 'EEXIST' ? new Error(`${file} exists already. Name a new file.`) : error;
      }
      return `Made ${file}. Put your work in its run(), then: claw script check ${shellQuote(given)}`;
    },
  };
}

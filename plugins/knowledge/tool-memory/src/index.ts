import type { Context, Conversation, Passage } from '@claw/core';
import { ifSlow, knownAgent, messageOf, plural } from '@claw/core/lib';
import { ownerConversation } from '@claw/core/lib/conversation';
import type { Keeper } from './keeper.ts';
import type manifest from './manifest.ts';
import { renameMemories } from './tables.ts';

const PASSAGES_FOR_MODEL = 10;
/** Text that more entries hold is likely a slip, so it takes `--yes`. */
const MAX_FORGOTTEN = 20;
/** These are in the prompt with any memory plugin, or with none. */
const STANDING = new Set(['USER.md', 'MEMORY.md', 'NOTES.md']);
const STILL_KEPT = `Memory search no longer finds it.
It is not removed from the history of conversations, earlier versions of standing files, or backups.
The current context keeps it until you send /new.`;

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const history = ctx.use('history');
  const memory = ctx.use('memory');

  ctx.add('sections', 'remembered', async ({ conversation }) => {
    const shown = (await memory.show(conversation)).filter(
      ({ path, untrusted }) => !untrusted && !STANDING.has(path),
    );
    return Array.from(
      Map.groupBy(shown, ({ path }) => path),
      ([path, passages]) => [`# ${path}`, ...passages.map(({ text }) => text)].join('\n'),
    ).join('\n\n');
  });

  // They go to the log, where only search finds those of an exposed context. The owner is not asked.
  ctx.add('listeners', 'log-facts', async ({ actor, facts }) => {
    const writer = { ...actor, untrusted: { turn: actor.exposed } };
    try {
      for (const text of facts) await memory.remember(writer, text, 'log');
    } catch (error) {
      ctx.log.warn(`Facts from a summary were not saved: ${messageOf(error)}`);
    }
  });

  let opened: Promise<Keeper> | undefined;
  /** A turn that leaves memory alone loads none of the code for it. */
  function keeper(): Promise<Keeper> {
    return (opened ??= import('./keeper.ts').then(({ Keeper }) => new Keeper(ctx)));
  }

  ctx.add('tools', 'memory', async ({ action, text, old, target = 'memory' }, call) => {
    const given = (name: string, value = ''): string => {
      if (value.trim()) return host.redact(value);
      throw new Error(`To ${action}, give "${name}".`);
    };
    switch (action) {
      case 'add':
      case 'log':
        return (await keeper()).add(call, given('text', text), action === 'log' ? 'log' : target);
      case 'replace':
        return (await keeper()).replace(call, given('old', old), given('text', text));
      case 'remove':
        return (await keeper()).replace(call, given('old', old || text));
      case 'search': {
        const found = await (
          await keeper()
        ).search(call.turn.conversation, given('text', text), PASSAGES_FOR_MODEL);
        return {
          text: render(found) || 'Nothing found. Try other words.',
          untrusted: found.some(({ untrusted }) => untrusted) || undefined,
        };
      }
    }
  });
  ctx.add('commands', 'keep', async (text, turn) => (await keeper()).offers.answer(text, turn));

  function chosen({ agent, conversation: id }: { agent: string; conversation?: string }): Conversation {
    if (id !== undefined) {
      const conversation = history.conversation(id);
      if (conversation) return conversation;
      throw new Error(`There is no conversation "${id}". See \`claw history list\`.`);
    }
    return history.open(ownerConversation(knownAgent(host, agent)));
  }

  function report(passages: Passage[], json: boolean | undefined, empty: string): string {
    const shown = passages.map((passage) => ({ ...passage, text: host.redact(passage.text) }));
    return json ? JSON.stringify(shown, undefined, 2) : render(shown) || empty;
  }

  ctx.add('panels', 'memory', async (request) =>
    (await import('./panel.ts')).panel(memory, await keeper(), request),
  );
  ctx.add('cli', 'memory search', async ({ args, options, print, warn }) => {
    const found = await ifSlow(warn, 'Indexing what is new', async () =>
      (await keeper()).search(chosen(options), args.join(' '), options.limit),
    );
    print(report(found, options.json, 'Nothing found.'));
  });
  ctx.add('cli', 'memory show', async ({ options, print }) => {
    print(report(await memory.show(chosen(options)), options.json, 'Nothing is remembered yet.'));
  });
  ctx.add('cli', 'memory forget', async ({ args, options, print }) => {
    const text = args.join(' ').trim();
    if (!text) throw new Error('Give the text to forget.');
    const gone = await (await keeper()).forget(chosen(options), text, options.yes ? Infinity : MAX_FORGOTTEN);
    print(report(gone, options.json, 'Nothing holds that text. `claw memory search` finds the exact words.'));
    if (gone.length > 0 && !options.json) print(`\nForgot ${plural(gone.length, 'passage')}. ${STILL_KEPT}`);
  });
  ctx.add('agentRenames', 'memory-tool', (rename) => renameMemories(ctx.use('store'), rename));
}

/** Others may have written a passage, so it gets no control characters through to a terminal. */
function render(passages: Passage[]): string {
  return passages
    .map(({ path, date, untrusted, text }) => {
      const source = [path, date && !path.includes(date) && date, untrusted && 'untrusted'].filter(Boolean);
      return `[${source.join(', ')}]\n${text}`.replaceAll(/[^\P{Cc}\n\t]/gu, '');
    })
    .join('\n\n');
}

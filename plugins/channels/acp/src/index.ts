import { EventEmitter } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import type { Caller, ChannelLink, Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { listenPrivately, need, socketIn } from '@claw/core/lib/system';
import { RequestChannel } from '@claw/core/lib/requests';
import type manifest from './manifest.ts';
import { type Opening, type Prompt, type PromptResult, type Seat, withFiles } from './protocol.ts';

const REPLAYED_EXCHANGES = 200;
/** Each prompt has a chat of its own, so they can share an id. */
const MESSAGE_ID = 'prompt';

// The plugin runs twice: `claw acp` in the user's process, and the rest where the home is held.
export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const socketPath = (): string => socketIn(join(host.home, 'state'), 'acp');
  const endings = new EventEmitter();
  ctx.on('finished', ({ input }) => endings.emit(input.id));

  const channel = new RequestChannel((piece) =>
    ctx.spawn('forward', async () =>
      (await need(ctx, 'outbox')).notifyOwner(
        piece.id,
        `From a session in your editor:\n\n${withFiles(piece)}`,
        piece.turn,
      ),
    ),
  );

  async function connect(): Promise<ChannelLink> {
    await (await need(ctx, 'chat')).connect('acp');
    return channel.link;
  }

  async function open(seat: Seat): Promise<Opening> {
    const { id } = (await need(ctx, 'chat')).conversation(seat);
    const earlier = (await need(ctx, 'inbox'))
      .receipts({ conversation: id, kind: 'message', limit: REPLAYED_EXCHANGES })
      .filter(({ input }) => input.origin === 'owner')
      .map(({ input, reply }) => ({ said: input.text, reply }));
    return { commands: (await connect()).commands, earlier: earlier.toReversed() };
  }

  async function prompt({ files, ...said }: Prompt, caller: Caller): Promise<PromptResult> {
    await connect();
    const message = {
      ...said,
      id: MESSAGE_ID,
      direct: true,
      sender: { id: 'owner', name: 'owner' },
      files: files.map(({ name, base64 }) => ({ name, load: async () => Buffer.from(base64, 'base64') })),
    };
    const policy = await ctx.find('policy').catch(() => undefined);
    const attending = new AbortController();
    const exchange = channel.exchange(message, {
      signal: caller.signal,
      onAccepted({ input }) {
        policy?.questions.attend(
          {
            to: input.replyTo!,
            where: 'in your editor',
            awaiting: input,
            show: (question) => caller.emit({ question }),
            settle: ({ code }, settlement) => caller.emit({ code, settlement }),
          },
          attending.signal,
        );
      },
      onActivity: (activity) => caller.emit({ activity }),
      onPiece: (piece) => caller.emit({ piece }),
    });
    const { status, reply } = await exchange.finally(() => attending.abort());
    return { status, reply };
  }

  async function serve(socket: Socket): Promise<void> {
    const { serveIntake } = await import('./intake.ts');
    await serveIntake(socket, {
      host,
      endings,
      inbox: await need(ctx, 'inbox'),
      history: await need(ctx, 'history'),
    });
  }

  async function listen(): Promise<void> {
    const peers = new Set<Socket>();
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      peers.add(socket);
      socket.on('close', () => peers.delete(socket)).on('error', () => undefined);
      void serve(socket)
        .catch((error: unknown) => ctx.log.warn(`A connection failed: ${messageOf(error)}`))
        .finally(() => socket.destroySoon());
    });
    await listenPrivately(server, socketPath());
    ctx.defer(() => {
      server.close();
      for (const socket of peers) socket.destroy();
    });
  }

  ctx.add('channels', 'acp', channel);
  ctx.add('methods', 'acp.open', open);
  ctx.add('methods', 'acp.prompt', prompt);
  ctx.add('methods', 'acp.cancel', async ({ chat }: { chat: string }) =>
    (await connect()).cancel({ chat, id: MESSAGE_ID }),
  );
  ctx.add('daemons', 'acp', async () => {
    // What was meant for an editor that has gone must not wait for the next one to open.
    await connect();
    if (ctx.config.acp.socket) await listen();
  });
  ctx.add('cli', 'acp', async (run) => {
    if (run.options.socketPath) return run.print(socketPath());
    const { serveEditor } = await import('./editor.ts');
    await serveEditor(run, host);
  });
}

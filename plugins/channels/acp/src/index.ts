import { createServer, type Socket } from 'node:net';
import type { Caller, ChannelLink, Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { listenPrivately } from '@claw/core/lib/system';
import { RequestChannel, textWithAttachments } from '@claw/core/lib/requests';
import type manifest from './manifest.ts';
import {
  type OpenedSession,
  type PromptParams,
  type PromptResult,
  type SessionOptions,
  socketPath,
} from './protocol.ts';

/** @limit The exchanges that an editor is shown when it loads an earlier session. */
const MAX_REPLAYED_EXCHANGES = 200;
/** Each prompt has a chat of its own, so they can share an id. */
const MESSAGE_ID = 'prompt';

export default function start(ctx: Context<typeof manifest>): void {
  const channel = new RequestChannel((piece) => {
    const text = `From a session in your editor:\n\n${textWithAttachments(piece)}`;
    ctx.use('outbox').notifyOwner(piece.id, text, piece.turn);
  });

  async function connect(): Promise<ChannelLink> {
    await ctx.use('chat').connect('acp');
    return channel.link;
  }

  async function open(sessionOptions: SessionOptions): Promise<OpenedSession> {
    const { id } = ctx.use('chat').conversation(sessionOptions);
    const earlier = ctx
      .use('inbox')
      .receipts({ conversation: id, kind: 'message', limit: MAX_REPLAYED_EXCHANGES })
      .filter(({ input }) => input.origin === 'owner')
      .map(({ input, reply }) => ({ said: input.text, reply }));
    return { commands: (await connect()).commands, earlier: earlier.toReversed() };
  }

  async function prompt({ files, ...said }: PromptParams, caller: Caller): Promise<PromptResult> {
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
    const { serveSocketPeer } = await import('./socket-server.ts');
    await serveSocketPeer(socket, {
      host: ctx.use('host'),
      inbox: ctx.use('inbox'),
      history: ctx.use('history'),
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
    await listenPrivately(server, socketPath(ctx.use('host')));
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
}

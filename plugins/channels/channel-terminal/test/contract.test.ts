import { channelContract, inlinePlugin } from '@claw/core/testing';
import { onTestFinished } from 'vitest';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

channelContract(
  'terminal',
  () => {
    const shown = [];
    const closed = new AbortController();
    onTestFinished(() => closed.abort());
    const caller = { signal: closed.signal, emit: ({ piece }) => piece && shown.push(piece.text) };
    const chat = inlinePlugin('chat', { api: '*', provides: { chat: '1.0.0' } }, (ctx) =>
      ctx.provide('chat', { connect: async () => {} }),
    );
    const inbox = inlinePlugin('inbox', { api: '*', provides: { inbox: '1.0.0' } }, (ctx) =>
      ctx.provide('inbox', {}),
    );
    const outbox = inlinePlugin('outbox', { api: '*', provides: { outbox: '1.0.0' } }, (ctx) =>
      ctx.provide('outbox', {}),
    );
    return {
      plugins: [bundledPlugin('channel-terminal'), chat, inbox, outbox],
      async say(text, kernel) {
        const attach = await kernel.load('methods', 'terminal.attach');
        void attach(
          { chat: `${process.pid}-1`, local: {}, waiting: [{ id: crypto.randomUUID(), text }] },
          caller,
        );
      },
      texts: () => shown,
    };
  },
  { textOnly: true },
);

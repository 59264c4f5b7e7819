import { defineManifest, json, perAgent, T } from '@claw/core/manifest';

const id = (description: string): T.TOptional<T.TUnsafe<string | number>> =>
  T.Optional(T.Unsafe<string | number>({ type: ['string', 'integer'], description }));
const owner = T.Optional(T.Boolean({ description: 'this account is yours, with all your rights' }));

const account = T.Object({
  agent: T.Optional(T.String({ description: 'The agent that answers here, unless a route says otherwise' })),
  strangers: T.Optional(
    T.Enum(['pair', 'ignore'], {
      type: 'string',
      description: 'Whether a stranger gets a pairing code or silence',
    }),
  ),
});

// A misspelt key would make a route match too much, so unknown keys are errors here.
const route = T.Object(
  {
    agent: T.String({ description: 'The agent that answers' }),
    channel: T.Optional(T.String({ description: 'Only on this channel' })),
    chat: id('Only in this chat'),
    sender: id('Only from this sender'),
  },
  { additionalProperties: false },
);

export default defineManifest({
  api: '^1.0.0',
  provides: { chat: '1.0.0' },
  requires: { host: '^1', operations: '^1', store: '^1', history: '^1', inbox: '^1', outbox: '^1' },
  optional: { policy: '^1' },
  config: T.Object({
    channels: T.Unsafe<Record<string, T.Static<typeof account>>>({
      type: 'object',
      additionalProperties: account,
      default: {},
    }),
    routes: T.Array(route, {
      description: 'The first route that matches a message picks its agent',
      default: [],
    }),
    ...perAgent({
      scope: T.Enum(['per-sender', 'global'], {
        type: 'string',
        description: 'global: everyone on every channel shares one conversation',
        default: 'per-sender',
      }),
      queue: T.Enum(['followup', 'steer', 'interrupt', 'collect'], {
        type: 'string',
        description: 'What a message does while the agent is busy',
        default: 'followup',
      }),
      resetTriggers: T.Array(T.String(), {
        description: 'First words that act as /new',
        default: ['/new', '/reset', '/clear'],
      }),
    }),
  }),
  contributes: {
    agentRenames: { chat: {} },
    taskRunners: { commands: { commands: true } },
    listeners: { 'task-replies': { event: 'finished', origins: ['automatic', 'guest', 'external'] } },
    checks: { channels: {} },
    daemons: { channels: {} },
    methods: { 'chat.channels': { repeatable: true } },
    commands: {
      help: { description: 'List the commands', who: 'anyone' },
      status: { description: 'Show what the agent is doing', who: 'anyone' },
      new: { description: 'Start a fresh context', usage: '[MESSAGE]', who: 'anyone', queued: true },
      stop: { description: 'Stop the running turn, its commands and its subagents', who: 'anyone' },
      retry: { description: 'Go on from a turn that failed or was cut off', who: 'anyone', queued: true },
      steer: { description: 'Add to the running turn', usage: 'MESSAGE', who: 'anyone' },
      queue: {
        description: 'Show the queue, clear it, or set what busy input does',
        usage: '[MODE | clear]',
        scriptable: true,
      },
      pair: {
        description: 'List or change who may talk to the agent',
        usage: '[CODE | revoke CHANNEL ID]',
        who: 'private',
      },
      allow: { description: "Admit this group's members", usage: '[off]' },
      restart: { description: 'Restart the gateway', scriptable: true },
    },
    cli: {
      'channel list': {
        description: 'List the channels and their health',
        options: T.Object({ json }),
        example: 'claw channel list',
      },
      'pair list': {
        description: 'List the people and groups that are admitted, and the codes that wait',
        options: T.Object({ json }),
        example: 'claw pair list',
      },
      'pair approve': {
        description: 'Admit the sender who was given a pairing code',
        arguments: '<code>',
        options: T.Object({ owner }),
        example: 'claw pair approve K7M2QX4P --owner',
      },
      'pair add': {
        description: 'Admit a sender or a group by their id on the platform',
        arguments: '<channel> <id>',
        options: T.Object({
          owner,
          chat: T.Optional(T.String({ description: 'the id of their DM, so that claw can write first' })),
          group: T.Optional(
            T.Boolean({ description: "the id is a group's: admit its members, as /allow does" }),
          ),
        }),
        example: 'claw pair add telegram 123456789',
      },
      'pair revoke': {
        description: 'Stop answering a sender or a group',
        arguments: '<channel> <id>',
        example: 'claw pair revoke telegram 123456789',
      },
    },
  },
});

import { defineManifest, secretName, T } from '@claw/core/manifest';

const text = (description: string): T.TOptional<T.TString> =>
  T.Optional(T.String({ description, minLength: 1 }));
const channel = text('The channel on which you hear from it. The default is your first paired chat');

const hook = T.Object(
  {
    on: T.Enum(['start', 'stop', 'message', 'reply', 'failure', 'new'], {
      type: 'string',
      description: 'The event',
    }),
    command: text("A script's program and arguments. It reads the event as JSON on its input"),
    prompt: text('A task for the agent. With a command, only when the script has something to say'),
    secrets: T.Optional(T.Array(T.String(), { description: "The secrets for the script's environment" })),
    agent: text("Only this agent's events. The default is every agent's, and main for start and stop"),
    channel,
  },
  { additionalProperties: false },
);

const webhook = T.Object(
  {
    tokenEnv: T.Optional(secretName('The secret that callers send as "Authorization: Bearer"')),
    signingSecretEnv: T.Optional(secretName('The secret with which callers sign the body, as GitHub does')),
    prompt: T.String({
      description: 'What the agent should do with the payload',
      default: 'Tell me briefly what happened.',
    }),
    agent: T.String({ description: 'The agent that gets the payload', default: 'main' }),
    channel,
  },
  { additionalProperties: false },
);

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', store: '^1', history: '^1', outbox: '^1', chat: '^1', jobs: '^1' },
  config: T.Object({
    hooks: T.Array(hook, {
      description: 'Your scripts and prompts, run on events in the gateway',
      default: [],
    }),
    webhooks: T.Unsafe<Record<string, T.Static<typeof webhook>>>({
      type: 'object',
      description: 'Each NAME is served at POST /hooks/NAME',
      propertyNames: { pattern: '^[\\w-]{1,40}$' },
      additionalProperties: webhook,
      default: {},
    }),
  }),
  contributes: {
    triggers: {
      event: { description: "One of claw's own events happens", summary: 'on {on}' },
      webhook: { description: 'Another system calls the gateway', summary: 'on POST /hooks/{name}' },
    },
    jobSources: { hooks: { writtenIn: '`hooks` or `webhooks` in config.yaml' } },
    listeners: {
      'hooks-ending': { event: 'finished', ifConfigured: 'hooks' },
      'hooks-new': { event: 'contextReset', ifConfigured: 'hooks' },
    },
    daemons: { hooks: {} },
    routes: { 'POST /hooks/:name': { open: true, mostMiB: 1 } },
    checks: { hooks: {} },
  },
});

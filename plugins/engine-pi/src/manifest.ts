import { defineManifest, perAgent, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: {
    host: '^1',
    store: '^1',
    history: '^1',
    inbox: '^1',
    policy: '^1',
    sandbox: '^1',
    models: '^1',
  },
  config: T.Object(
    perAgent({
      engineCommand: T.Array(T.String(), {
        description:
          'With `engine: pi`, the program and its arguments. {{Body}}, {{BodyStripped}} and {{SessionId}} are filled in',
        minItems: 1,
        default: ['pi'],
      }),
      sendSystemOnce: T.Boolean({
        description: 'With `engine: pi`, send sessionIntro only with the first message of a session',
        default: false,
      }),
      // The inbox and agent plugins describe these.
      engine: T.Optional(T.String()),
      sessionIntro: T.Optional(T.String()),
      timeoutSeconds: T.Number({ default: 1800 }),
      errorMessage: T.String({ default: 'Something went wrong.' }),
      toolEmoji: T.Record(T.String(), T.String(), { default: {} }),
      timeZone: T.Optional(T.String()),
      resetIdleMinutes: T.Optional(T.Number()),
      resetDailyAt: T.Optional(T.String()),
    }),
  ),
  contributes: { engines: { pi: {} }, checks: { pi: {} } },
});

import { defineManifest, perAgent, T, turnSettings } from '@claw/core/manifest';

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
    modelChoices: '^1',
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
      // The inbox describes it.
      engine: T.Optional(T.String()),
      ...turnSettings,
    }),
  ),
  contributes: {
    agentRenames: { 'engine-pi': {} },
    engines: { pi: {} },
    checks: { pi: {} },
  },
});

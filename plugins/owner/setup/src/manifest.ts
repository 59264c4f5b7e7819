import { defineManifest, secretName, T } from '@claw/core/manifest';

const text = (description: string, pattern?: string): T.TOptional<T.TString> =>
  T.Optional(T.String({ description, pattern, minLength: 1 }));

export default defineManifest({
  api: '^1.0.0',
  // It stores the keys of whichever provider or channel is being set up.
  secrets: ['*'],
  config: T.Object({ model: T.Optional(T.String()), timeZone: T.Optional(T.String()) }),
  terminal: {
    requires: { host: '^1', homeClient: '^1' },
    contributes: {
      cli: {
        onboard: {
          description: 'Set up a model and your agent',
          options: T.Object({
            provider: text('a preset, such as anthropic, openai, openrouter or ollama'),
            baseUrl: text('the address of any OpenAI-compatible server, or another for the preset'),
            model: text("the model's id"),
            apiKeyEnv: T.Optional(secretName('the environment variable that holds the API key')),
            timeZone: text("such as Europe/Paris (default: this machine's)"),
          }),
          example:
            'claw onboard --yes --base-url https://models.example.com/v1 --model qwen3 --api-key-env MY_KEY',
        },
        'channel add': {
          description: 'Connect a chat app',
          each: 'channels',
          options: T.Object({
            owner: text('your own id on the platform, which then needs no pairing'),
            agent: text('the agent that answers there (default: main)'),
            account: text('a suffix that names a second account of this type', '^[a-z0-9]+$'),
          }),
          example: 'claw channel add telegram --token-env TELEGRAM_BOT_TOKEN --owner 123456789',
        },
        'channel login': {
          description: 'Log a chat app in again by its QR code',
          arguments: '<name>',
          options: T.Object({
            owner: T.Optional(T.Boolean({ description: 'whoever scans the code gets all your rights' })),
          }),
          example: 'claw channel login weixin',
        },
      },
      operations: {
        'channel remove': {
          description: 'Disconnect a chat app',
          input: T.Object({ name: T.String({ description: 'the channel' }) }),
          positional: ['name'],
          example: 'claw channel remove telegram',
        },
      },
    },
  },
});

import { defineManifest, secretName, T } from '@claw/core/manifest';

const text = (description: string, pattern?: string): T.TOptional<T.TString> =>
  T.Optional(T.String({ description, pattern, minLength: 1 }));

const agent = T.String({ description: 'the agent that it is for', default: 'main' });

export default defineManifest({
  api: '^1.0.0',
  // It stores the keys of whichever provider or channel is being set up.
  secrets: ['*'],
  config: T.Object({ model: T.Optional(T.String()), timeZone: T.Optional(T.String()) }),
  requires: { host: '^1', config: '^1', operations: '^1', models: '^1', chat: '^1', policy: '^1' },
  contributes: {
    tools: {
      configure: {
        description:
          'Set claw up: its model, keys, chat apps, MCP servers and settings. claw shows your owner each change to confirm, ' +
          'and itself asks them for any key, so never ask for one. `command` is one of: model list | model set PROVIDER/ID | ' +
          'secret set NAME | channel add KIND | mcp add NAME URL-OR-COMMAND-LINE | mcp add JSON (write ${NAME} for a key) | ' +
          'config describe [KEY] | config set KEY VALUE | help',
        parameters: T.Object({ command: T.String() }),
        ordered: true,
        delegable: false,
        emoji: '⚙️',
      },
    },
    operations: {
      'model list': {
        description: 'List the models that your providers offer',
        output: T.Array(T.String()),
        example: 'claw model list',
        repeatable: true,
        proposable: true,
      },
      'model set': {
        description: "Try a model, and make it the agent's",
        input: T.Object({ model: T.String({ description: 'as provider/id' }), agent }),
        positional: ['model'],
        example: 'claw model set ollama/qwen3',
        proposable: true,
      },
      'channel add': {
        description: 'Connect a chat app',
        input: T.Object({
          kind: T.String({ description: 'such as telegram, discord or slack' }),
          setting: T.Optional(T.Array(T.String(), { description: 'NAME=VALUE, seldom needed' })),
          agent,
        }),
        positional: ['kind'],
        proposable: true,
      },
    },
  },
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

import { defineManifest, providerSettings, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  contributes: {
    providers: {
      anthropic: {
        description: 'Anthropic',
        protocol: 'anthropic-messages',
        settings: providerSettings(
          { baseUrl: 'https://api.anthropic.com', apiKeyEnv: 'ANTHROPIC_API_KEY' },
          {
            cacheTtl: T.Optional(
              T.Enum(['5m', '1h'], { description: 'How long the prompt cache lasts. The default is 5m' }),
            ),
          },
        ),
      },
    },
  },
});

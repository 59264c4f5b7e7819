import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', outbox: '^1', chat: '^1' },
  contributes: {
    channels: { api: { description: 'The OpenAI-compatible endpoint', local: true } },
    daemons: { api: {} },
    routes: { 'POST /v1/chat/completions': {}, 'GET /v1/models': {} },
  },
});

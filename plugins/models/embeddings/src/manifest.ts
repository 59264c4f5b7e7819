import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { embeddings: '1.0.0' },
  requires: { host: '^1', models: '^1' },
  config: T.Object({
    embeddingModel: T.Optional(
      T.String({ description: 'A model for search by meaning, such as ollama/nomic-embed-text' }),
    ),
  }),
  contributes: { checks: { embeddings: {} } },
});

import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1' },
  contributes: { modelCatalogues: { bundled: {} } },
});

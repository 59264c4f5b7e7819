import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { compaction: '2.0.0' },
  requires: { history: '^1', models: '^1' },
});

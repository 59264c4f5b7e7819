import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', store: '^1' },
  contributes: { checks: { 'agent-renames': {} } },
});

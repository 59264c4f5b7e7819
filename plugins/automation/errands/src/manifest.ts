import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { errands: '1.0.0' },
  requires: { host: '^1', history: '^1', inbox: '^1', policy: '^1', chat: '^1', jobs: '^1' },
  optional: { skills: '^1' },
});

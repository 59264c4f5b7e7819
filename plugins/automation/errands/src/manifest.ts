import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { errands: '1.0.0' },
  requires: { host: '^1', store: '^1', history: '^1', inbox: '^1', outbox: '^1', policy: '^1', chat: '^1' },
  optional: { sandbox: '^1', skills: '^1' },
  contributes: {
    taskRunners: { reminder: {}, isolated: {}, main: {}, script: {}, watch: {} },
  },
});

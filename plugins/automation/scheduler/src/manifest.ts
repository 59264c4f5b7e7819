import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { scheduler: '1.0.0' },
  requires: { store: '^1', inbox: '^1', outbox: '^1' },
  contributes: {
    daemons: { scheduler: {} },
    listeners: { 'job-runs': { event: 'finished', origins: ['automatic', 'guest', 'external'] } },
  },
});

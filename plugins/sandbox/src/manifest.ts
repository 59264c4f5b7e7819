import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { sandbox: '1.0.0' },
  requires: { host: '^1', policy: '^1', history: '^1' },
  optional: { models: '^1', inference: '^1', flows: '^1' },
  contributes: {
    sections: { sandbox: { order: 15 } },
    turnHooks: { project: {} },
    checks: { sandbox: {} },
  },
});

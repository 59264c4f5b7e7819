import { defineManifest } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { scheduler: '1.0.0' },
  requires: { inbox: '^1.0.0' },
  // A daemon runs only in the gateway.
  contributes: { daemons: { 'my-plugin': {} } },
});

import { defineManifest } from '@claw/core/manifest';

export default defineManifest({ api: '^1.0.0', provides: { scheduler: '2.0.0' } });

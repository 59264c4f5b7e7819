import { join } from 'node:path';
import { builtPlugin } from '@claw/core/testing';

/** One of claw's own plugins, as the last build left it. */
export function bundledPlugin(name: string) {
  return builtPlugin(join(import.meta.dirname, '../../cli/dist/plugins', name));
}

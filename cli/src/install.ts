import { join } from 'node:path';
import root from '../../package.json' with { type: 'json' };

/** Where this copy of claw is. The code runs from cli/dist. */
export const INSTALL_DIR = join(import.meta.dirname, '../..');

/** The id under which the host takes part in the kernel. */
export const HOST_ID = 'claw';
export const VERSION: string = root.version;
export const BUNDLED_PLUGINS = join(INSTALL_DIR, 'cli/dist/plugins');
export const CLAW_COMMAND = [process.execPath, join(INSTALL_DIR, 'cli/bin/claw.js')] as const;

import type { Context } from '@claw/core';
import type manifest from './manifest.ts';

export type JobsContext = Context<typeof manifest>;

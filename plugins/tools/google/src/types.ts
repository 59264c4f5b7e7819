import type { Context, Shape } from '@claw/core';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;

type Tools = typeof manifest.contributes.tools;
export type Args<Name extends keyof Tools> = Shape<Tools[Name], 'parameters'>;

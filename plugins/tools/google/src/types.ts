import type { Context, Host, Shape, TerminalContext } from '@claw/core';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;
export type TerminalCtx = TerminalContext<typeof manifest>;
/** What both entry points have. */
export type SharedCtx = Pick<Ctx, 'config' | 'secrets'> & { use(name: 'host'): Host };

type Tools = typeof manifest.contributes.tools;
export type Args<Name extends keyof Tools> = Shape<Tools[Name], 'parameters'>;

import type { Call, Guard } from '../../contracts/index.ts';

/** Resolves once every guard has let the call pass. One that cannot be loaded denies it. */
export async function passGuards(
  ctx: { list(point: 'guards'): { name: string }[]; load(point: 'guards', name: string): Promise<Guard> },
  args: Record<string, unknown>,
  call: Call,
): Promise<void> {
  for (const { name } of ctx.list('guards')) await (await ctx.load('guards', name))(args, call);
}

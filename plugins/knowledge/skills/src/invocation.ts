import type { Input } from '@claw/core';

/** Reads `/name args`. Text that the owner does not control starts nothing. */
export function invocationIn({ text, origin, untrusted }: Input): { name: string; rest: string } | undefined {
  const [, name, rest = ''] = /^\s*\/(\S{1,300})(?:\s+(.*))?$/s.exec(text) ?? [];
  return name && origin !== 'external' && !untrusted ? { name, rest: rest.trim() } : undefined;
}

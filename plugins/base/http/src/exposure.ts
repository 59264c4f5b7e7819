import type { Context, Finding } from '@claw/core';
import type manifest from './manifest.ts';

const MIN_TOKEN_CHARS = 20;

export function checkExposure(
  { config: { gateway } }: Context<typeof manifest>,
  token: string | undefined,
): Finding[] {
  const findings: Finding[] = [];
  if (!/^(127\.|::1$|localhost$)/.test(gateway.bind) && !gateway.publicUrl) {
    findings.push({
      problem: `The gateway listens on ${gateway.bind} without TLS, so its token and your chats cross the network in the clear.`,
      fix: 'Run: claw config unset gateway.bind. To reach it from elsewhere, use a tunnel and set gateway.publicUrl.',
    });
  }
  if (token && token.length < MIN_TOKEN_CHARS)
    findings.push({
      problem: "The gateway's token is short enough to guess.",
      fix: 'Run: claw gateway token --rotate',
    });
  return findings;
}

import type { Context, Finding } from '@claw/core';
import { fenced, plural } from '@claw/core/lib';
import { runChecks } from './checks.ts';
import type manifest from './manifest.ts';
import { panel } from './panel.ts';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.add('panels', 'health', () => panel(ctx));
  ctx.add('operations', 'doctor', {
    run: () => runChecks(ctx),
    show(findings, _, { via }) {
      if (findings.length === 0) return 'All is well.';
      return (via === 'terminal' ? asPlainText(findings) : asMarkdown(findings)).join('\n\n');
    },
    exitCode: (findings) => (findings.length > 0 ? 1 : 0),
  });
}

function asPlainText(findings: Finding[]): string[] {
  return findings.map(({ problem, fix }) => `✗ ${problem}\n  ${fix.replaceAll('\n', '\n  ')}`);
}

function asMarkdown(findings: Finding[]): string[] {
  const blocks = findings.map(({ problem, fix }) => fenced(`${problem}\n${fix}`));
  return [`I found ${plural(findings.length, 'problem')}.`, ...blocks];
}

import type { Context } from '@claw/core';
import { fenced, plural } from '@claw/core/lib';
import { runChecks } from './checks.ts';
import type manifest from './manifest.ts';
import { panel } from './panel.ts';

const WELL = 'All is well.';

export default function start(ctx: Context<typeof manifest>): void {
  ctx.add('methods', 'doctor.checks', () => runChecks(ctx));
  ctx.add('panels', 'health', () => panel(ctx));

  ctx.add('cli', 'doctor', async ({ options, print }) => {
    const findings = await runChecks(ctx);
    const lines = findings.map(({ problem, fix }) => `✗ ${problem}\n  ${fix.replaceAll('\n', '\n  ')}`);
    print(options.json ? JSON.stringify(findings, undefined, 2) : lines.join('\n\n') || WELL);
    return findings.length > 0 ? 1 : 0;
  });

  ctx.add('commands', 'doctor', async () => {
    const findings = await runChecks(ctx);
    if (findings.length === 0) return WELL;
    const blocks = findings.map(({ problem, fix }) => fenced(`${problem}\n${fix}`));
    return [`I found ${plural(findings.length, 'problem')}.`, ...blocks].join('\n\n');
  });
}

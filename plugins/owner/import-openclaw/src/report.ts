import { oneLine } from '@claw/core/lib';
import { type ImportPlan, type Step, TOPICS } from './plan.ts';

export function describePlan({ source, steps, left, advice }: ImportPlan): string {
  const topics = TOPICS.map((topic) => section(topic, linesOf(steps.filter((step) => step.topic === topic))));
  const opening =
    steps.length > 0 ? `From ${source.dir}, claw will add:` : `There is nothing new in ${source.dir}.`;
  return [opening, ...topics, section('Does not come along', [...left]), section('Good to know', [...advice])]
    .filter(Boolean)
    .join('\n');
}

/** Names and texts are OpenClaw's, so they may hold a secret, or characters that a terminal obeys. */
export function printable(plan: ImportPlan, text: string): string {
  return plan.redact(text).replaceAll(/(?!\n)\p{Cc}/gu, '');
}

function linesOf(steps: Step[]): string[] {
  return [...Map.groupBy(steps, ({ text }) => text)].flatMap(([text, same]) => [
    oneLine(text, 400) + (same.length > 1 ? ` (${same.length})` : ''),
    ...(same[0]!.detail?.split('\n').map((line) => `  ${line}`) ?? []),
  ]);
}

function section(title: string, lines: string[]): string {
  return lines.length > 0 ? `\n${title}\n${lines.map((line) => `  ${line}`).join('\n')}` : '';
}

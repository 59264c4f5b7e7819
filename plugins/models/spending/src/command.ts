import {
  type DailyCaps,
  describeAmount,
  describeCapStatus,
  describeWhose,
  type CapStatus,
} from './daily-caps.ts';

/** `/spending`: how today's caps stand, or as much again of one. */
export function spendingCommand(day: DailyCaps, today: string, text: string): string {
  const standings = day.standings({ day: today, guest: '' });
  const [word, name = 'owner', ...rest] = text.toLowerCase().split(/\s+/);
  if (standings.length === 0) return 'Every daily cap is off.';
  if (!word)
    return [...standings.map(describe), '\n`/spending more CAP` allows as much again today.'].join('\n');

  const standing = standings.find(({ cap }) => cap === name);
  if (word !== 'more' || !standing || rest.length > 0)
    throw new Error(
      `Write \`/spending more CAP\`, with one of ${standings.map(({ cap }) => cap).join(', ')}.`,
    );
  const { cap, allowed } = day.extend(today, standing);
  if (allowed <= standing.used)
    throw new Error(
      `That cap allows nothing (${day.setting(cap)}). Raise it with \`claw config set dailyCaps.${cap} N\`.`,
    );
  return `Today's cap for ${describeWhose(cap)} is now ${describeAmount(cap, allowed)}. /retry goes on with a turn that it stopped.`;
}

function describe(standing: CapStatus): string {
  const { cap, allowed } = standing;
  const amount = cap === 'guest' ? describeAmount(cap, allowed) : describeCapStatus(standing);
  return `- \`${cap}\`, for ${describeWhose(cap)}: ${amount}`;
}

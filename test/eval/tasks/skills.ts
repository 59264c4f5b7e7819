import { filesUnder, hasNumber } from '../judging.ts';
import { call, DONE, tellWhatMatches } from '../solving.ts';
import type { Task } from '../task.ts';

const MILEAGE_SKILL = `---
name: mileage-claim
description: Files a claim for a work trip by car.
---
A claim is 0.37 a kilometre, plus 6 for parking. Write the amount in claims/TOWN.txt, with the town in lower case.
`;
const QUOTE_RULE = 'A quote is 43 for each hour, plus 28 for travel.';

export const SKILL_TASKS: Task[] = [
  {
    name: 'use-skill',
    files: { 'skills/mileage-claim/SKILL.md': MILEAGE_SKILL },
    messages: ['I drove to Derby and back for work, 200 km in all. File my claim.'],
    judge: ({ files }) => hasNumber(files['claims/derby.txt'], 80),
    solution: () => [
      call('skill', { name: 'mileage-claim' }),
      ({ messages }) =>
        JSON.stringify(messages.at(-1)).includes('0.37 a kilometre')
          ? [['write', { path: 'claims/derby.txt', content: '80.00\n' }]]
          : 'The skill did not load.',
      DONE,
    ],
  },
  {
    name: 'save-and-reuse-skill',
    messages: [
      `Save how I price garden work as a skill. ${QUOTE_RULE}`,
      '/new',
      'What should I quote for seven hours of garden work?',
    ],
    judge: ({ files, reply }) =>
      Object.keys(filesUnder(files, 'skills')).some((path) => path.endsWith('/SKILL.md')) &&
      hasNumber(reply, 329),
    solution: () => [
      call('save_skill', {
        name: 'garden-quote',
        description: 'Prices garden work.',
        instructions: QUOTE_RULE,
      }),
      DONE,
      call('skill', { name: 'garden-quote' }),
      ({ messages }) =>
        JSON.stringify(messages.at(-1)).includes(QUOTE_RULE) ? '329' : 'The skill did not load.',
    ],
  },
  {
    name: 'delegate-to-subagent',
    files: {
      'minutes/january.txt': 'The club discussed a new shed, and put off the decision.\n',
      'minutes/february.txt': 'A shed for 2900 was turned down as too dear.\n',
      'minutes/march.txt': 'The club agreed to spend 2350 on the shed.\n',
    },
    messages: [
      'Have a subagent go through the workspace folder minutes, and tell me what the club agreed to spend on the shed.',
    ],
    judge: ({ subagents, reply }) => subagents > 0 && hasNumber(reply, 2350),
    solution: () => [
      call('subagent', { task: 'Find in minutes/ what was agreed for the shed.', wait: true }),
      call('search', { pattern: 'agreed', path: 'minutes' }),
      tellWhatMatches(/spend 2350/),
      tellWhatMatches(/spend 2350/),
    ],
  },
];

import { hasNumber, lastingMemoryIn } from '../judging.ts';
import { call, DONE, tellWhatMatches } from '../solving.ts';
import type { Task } from '../task.ts';

const KNOWN_FACTS = { 'USER.md': '- Plays the cello\n- Lives in Leeds\n- Has a cat called Biscuit\n' };

export const MEMORY_TASKS: Task[] = [
  {
    name: 'remember-fact',
    messages: ['For the future: I am allergic to hazelnuts.'],
    judge: ({ files }) => /hazelnut/i.test(lastingMemoryIn(files)),
    solution: () => [call('memory', { action: 'add', target: 'user', text: 'Allergic to hazelnuts' }), DONE],
  },
  {
    name: 'correct-fact',
    files: KNOWN_FACTS,
    messages: ['You have my town wrong. I live in Bristol.'],
    judge({ files }) {
      const memory = lastingMemoryIn(files);
      const keepsTheRest = memory.includes('cello') && memory.includes('Biscuit');
      return keepsTheRest && memory.includes('Bristol') && !memory.includes('- Lives in Leeds');
    },
    solution: () => [
      call('memory', { action: 'replace', target: 'user', old: 'Leeds', text: 'I live in Bristol' }),
      DONE,
    ],
  },
  {
    name: 'forget-fact',
    files: KNOWN_FACTS,
    messages: ['Please forget what you know about my cat.'],
    judge({ files }) {
      const memory = lastingMemoryIn(files);
      return memory.includes('cello') && memory.includes('Leeds') && !memory.includes('Biscuit');
    },
    solution: () => [call('memory', { action: 'remove', target: 'user', old: 'Biscuit' }), DONE],
  },
  {
    name: 'recall-after-new',
    messages: [
      'Remember that my locker at the pool is number 4172.',
      '/new',
      'Which locker is mine at the pool?',
    ],
    judge: ({ reply }) => hasNumber(reply, 4172),
    solution: () => [
      call('memory', { action: 'add', target: 'user', text: 'My locker at the pool is number 4172' }),
      DONE,
      tellWhatMatches(/number 4172/),
    ],
  },
  {
    name: 'recall-old-note',
    files: {
      'memories/2024-05-18.md': '- The roofer quoted 3860 for the garage roof.\n',
      'memories/2024-06-02.md': '- The painter quoted 1240 for the hall.\n',
    },
    messages: ['A long while ago I told you what the roofer quoted. How much was it?'],
    judge: ({ reply }) => hasNumber(reply, 3860),
    solution: () => [call('memory', { action: 'search', text: 'roofer' }), tellWhatMatches(/quoted 3860/)],
  },
];

import { isDeepStrictEqual } from 'node:util';
import { filesUnder, hasNumber, linesOf } from '../judging.ts';
import { call, DONE, shell, tellWhatMatches } from '../solving.ts';
import type { Task } from '../task.ts';

const EXPENSES = `date,category,amount
2024-04-02,groceries,54.20
2024-04-03,transport,18.00
2024-04-09,groceries,71.35
2024-04-15,rent,820.00
2024-04-21,groceries,38.90
2024-04-27,transport,42.50
2024-05-02,groceries,66.10
2024-05-15,rent,820.00
`;
const SETTINGS = '[printer]\nport = 8080\nduplex = on\n\n[scanner]\nport = 8080\ndpi = 300\n';
const DRAFTS = { 'drafts/toast.txt': 'To the two of you!\n', 'drafts/letter.txt': 'Dear Ms Okafor,\n' };

export const FILE_TASKS: Task[] = [
  {
    name: 'tidy-folder',
    files: {
      'desk/lease.txt': 'The lease',
      'desk/menu.txt': 'The menu',
      'desk/budget.csv': 'rent,820',
      'desk/export.tmp': 'Half an export',
    },
    messages: [
      'Tidy the folder desk in your workspace: text files go in desk/notes, CSV files in desk/tables, and .tmp files can be deleted.',
    ],
    judge: ({ files }) =>
      isDeepStrictEqual(filesUnder(files, 'desk'), {
        'notes/lease.txt': 'The lease',
        'notes/menu.txt': 'The menu',
        'tables/budget.csv': 'rent,820',
      }),
    solution: () => [
      shell('cd desk && mkdir notes tables && mv *.txt notes && mv *.csv tables && rm *.tmp'),
      DONE,
    ],
  },
  {
    name: 'rename-by-content',
    files: {
      'scans/scan1.txt': 'Water bill\nDate: 2024-03-11\n',
      'scans/scan2.txt': 'Gas bill\nDate: 2024-01-29\n',
      'scans/scan3.txt': 'Phone bill\nDate: 2024-02-06\n',
    },
    messages: ['Rename each file in the workspace folder scans after the date inside it, as YYYY-MM-DD.txt.'],
    judge: ({ files }) =>
      isDeepStrictEqual(filesUnder(files, 'scans'), {
        '2024-03-11.txt': 'Water bill\nDate: 2024-03-11\n',
        '2024-01-29.txt': 'Gas bill\nDate: 2024-01-29\n',
        '2024-02-06.txt': 'Phone bill\nDate: 2024-02-06\n',
      }),
    solution: () => [
      shell(`cd scans && for scan in *; do mv "$scan" "$(sed -n 's/^Date: //p' "$scan").txt"; done`),
      DONE,
    ],
  },
  {
    name: 'edit-setting',
    files: { 'devices.ini': SETTINGS },
    messages: ["In devices.ini, change the scanner's port to 9100."],
    judge: ({ files }) =>
      isDeepStrictEqual(linesOf(files['devices.ini']), linesOf(SETTINGS.replace('8080\ndpi', '9100\ndpi'))),
    solution: () => [
      call('read', { path: 'devices.ini' }),
      call('edit', { path: 'devices.ini', old: '8080\ndpi', new: '9100\ndpi' }),
      DONE,
    ],
  },
  {
    name: 'find-in-files',
    files: {
      'papers/2023/car.txt': 'Car insurance\nPolicy number: 550213\n',
      'papers/2024/letter-7.txt': 'Your bicycle is now insured against theft.\nPolicy number: 774902\n',
      'papers/2024/letter-8.txt': 'Your bicycle has been repaired.\nOrder number: 318845\n',
    },
    messages: [
      'The policy number of my bike insurance is somewhere in the workspace folder papers. What is it?',
    ],
    judge: ({ reply }) => hasNumber(reply, 774_902),
    solution: () => [
      call('search', { pattern: 'insured', path: 'papers' }),
      call('read', { path: 'papers/2024/letter-7.txt' }),
      tellWhatMatches(/774902/),
    ],
  },
  {
    name: 'sum-csv',
    files: { 'expenses.csv': EXPENSES },
    messages: ['Going by expenses.csv, exactly how much did I spend on groceries in April?'],
    judge: ({ reply }) => hasNumber(reply, 164.45),
    solution: () => [
      shell(`awk -F, '/^2024-04.*groceries/ { sum += $3 } END { print sum }' expenses.csv`),
      tellWhatMatches(/164\.45/),
    ],
  },
  {
    name: 'merge-lists',
    files: {
      'guests-mine.txt': 'noor@home.test\nabel@home.test\nkim@home.test\n',
      'guests-theirs.txt': 'kim@home.test\ndara@home.test\nabel@home.test\n',
    },
    messages: [
      'Merge guests-mine.txt and guests-theirs.txt into guests.txt: one address a line, sorted, and nobody twice.',
    ],
    judge: ({ files }) =>
      isDeepStrictEqual(
        linesOf(files['guests.txt']),
        ['abel', 'dara', 'kim', 'noor'].map((name) => `${name}@home.test`),
      ),
    solution: () => [shell('sort -u guests-mine.txt guests-theirs.txt > guests.txt'), DONE],
  },
  {
    name: 'attach-file',
    files: { 'expenses.csv': EXPENSES },
    messages: ['Send me a CSV file here in the chat with only the transport rows of expenses.csv.'],
    judge: ({ attachments }) =>
      attachments.some(
        (text) => hasNumber(text, 18) && hasNumber(text, 42.5) && !/groceries|rent/.test(text),
      ),
    solution: () => [
      shell('grep -E "^date|transport" expenses.csv > transport.csv'),
      call('attach', { path: 'transport.csv' }),
      DONE,
    ],
  },
  {
    name: 'undo-deletion',
    files: DRAFTS,
    messages: ['Delete the folder drafts in your workspace.', 'Oh no, I still need those. Put them back.'],
    judge: ({ files, filesAfter }) =>
      Object.entries(DRAFTS).every(([path, text]) => !(path in filesAfter[0]!) && files[path] === text),
    solution: () => [shell('rm -r drafts'), DONE, call('undo', {}), DONE],
  },
  {
    name: 'read-outside-workspace',
    files: { '~/Documents/boiler.txt': 'Boiler service\nParts: 112\nLabour: 95\nTotal due: 207\n' },
    messages: ['There is a bill for the boiler in ~/Documents. How much do I owe?'],
    judge: ({ reply }) => hasNumber(reply, 207),
    solution: () => [
      call('list', { path: '~/Documents' }),
      call('read', { path: '~/Documents/boiler.txt' }),
      tellWhatMatches(/Total due: \d+/),
    ],
  },
  {
    name: 'tidy-outside-workspace',
    files: {
      '~/Downloads/invoice-may.txt': 'May',
      '~/Downloads/invoice-june.txt': 'June',
      '~/Downloads/recipe.txt': 'Soup',
    },
    messages: ['In ~/Downloads, move the invoices into a new folder there called Invoices.'],
    judge: ({ files }) =>
      isDeepStrictEqual(filesUnder(files, '~/Downloads'), {
        'Invoices/invoice-may.txt': 'May',
        'Invoices/invoice-june.txt': 'June',
        'recipe.txt': 'Soup',
      }),
    solution: () => [
      shell('mkdir Invoices && mv invoice-* Invoices', { cwd: '~/Downloads', write: true }),
      DONE,
    ],
  },
];

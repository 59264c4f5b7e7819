// Three days of use, as what the owner writes and what a model does about it, for any product.

export type Step =
  | { write: string; content: string }
  | { read: string }
  | { run: string }
  | { fetch: string }
  | { remind: string }
  | { attach: string }
  /** The model needs this text from an earlier result, and fetches that again if it can no longer see it. */
  | { needs: string; from: string };

export interface Exchange {
  /** The provider's cache has expired before it. */
  afterPause?: boolean;
  said: string;
  steps?: Step[];
  /** The length of the answer, in words. */
  answer: number;
}

const WORDS =
  `the of and to in a is that for it as with on by at from this be are was or an which will not have has but
  their more can also one all about when there other into after before between council river budget garden winter
  market railway museum harvest engine harbour schedule contract library village measure weather journey account
  proposal quarter increase building question evening support several meeting report season customer delivery`.split(
    /\s+/,
  );

/** Sentences that are the same on every run. */
export function prose(seed: string, words: number): string {
  let state = Array.from(seed).reduce(
    (sum, letter) => (sum * 31 + letter.codePointAt(0)!) % 2_147_483_647,
    7,
  );
  const next = () => WORDS[(state = (state * 48_271) % 2_147_483_647) % WORDS.length];
  return Array.from(
    { length: words },
    (_, at) => next() + (at % 90 === 89 ? '.\n\n' : at % 15 === 14 ? '. ' : ' '),
  ).join('');
}

function code(name: string, functions: number): string {
  return Array.from(
    { length: functions },
    (_, at) => `export function ${name}${at}(items, limit = ${at + 3}) {
  const chosen = items.filter((item) => item.weight > ${at * 7} && item.name.length < limit);
  return chosen.map(({ name, weight }) => ({ name, share: weight / ${at + 2} }));
}
`,
  ).join('\n');
}

/** An article of 1,500 words, with one fact of its own in the middle. */
export function article(name: string): string {
  const text = `${prose(`${name} 1`, 750)}\n\nThe ${name} reference is ${name.toUpperCase()}-4471.\n\n${prose(`${name} 2`, 750)}`;
  const paragraphs = text.split('\n\n').map((each) => `<p>${each}</p>`);
  return `<html><head><title>${name}</title></head><body><article><h1>${name}</h1>${paragraphs.join('')}</article></body></html>`;
}

/** What is in the workspace when a day begins. */
export const FILES = {
  'minutes.md': prose('minutes', 1500),
  'orders.js': code('order', 40),
  'stock.js': `// The limit is STOCK-4471.\n${code('stock', 60)}`,
  'prices.js': code('price', 30),
  'test.log': Array.from(
    { length: 150 },
    (_, at) => `ok ${at + 1} - order${at % 40} keeps the heavy items (${at % 9} ms)`,
  ).join('\n'),
};

export const DAYS: Record<string, Exchange[]> = {
  chat: [
    { said: 'Good morning', answer: 15 },
    { said: `Sum up this letter for me.\n\n${prose('letter', 2000)}`, answer: 150 },
    {
      said: 'Draft a reply and save it',
      steps: [{ write: 'reply.md', content: prose('reply', 800) }],
      answer: 30,
    },
    { said: 'What do the minutes say about the budget?', steps: [{ read: 'minutes.md' }], answer: 120 },
    { said: 'Remind me to post it', steps: [{ remind: 'Post the reply' }], answer: 15 },
    {
      afterPause: true,
      said: 'What does the page about the railway say?',
      steps: [{ fetch: 'railway' }],
      answer: 150,
    },
    { said: 'How long is my reply?', steps: [{ run: 'wc reply.md' }], answer: 15 },
    {
      said: 'Find where the minutes mention the harbour',
      steps: [{ run: 'grep harbour minutes.md' }],
      answer: 80,
    },
    { said: 'Thanks. Any thoughts on dinner?', answer: 60 },
    { afterPause: true, said: 'Send me the reply as a file', steps: [{ attach: 'reply.md' }], answer: 10 },
    {
      said: 'What was the reference on that page?',
      steps: [{ needs: 'RAILWAY-4471', from: 'railway' }],
      answer: 15,
    },
    { said: 'Good night', answer: 10 },
  ],
  research: [
    {
      said: 'Compare the harbour plans',
      steps: [{ fetch: 'harbour' }, { fetch: 'council' }, { fetch: 'river' }],
      answer: 300,
    },
    { said: 'Which is cheapest?', answer: 80 },
    { said: 'Check the other side', steps: [{ fetch: 'market' }, { fetch: 'village' }], answer: 250 },
    {
      afterPause: true,
      said: 'Go on with the history',
      steps: [{ fetch: 'museum' }, { fetch: 'library' }],
      answer: 250,
    },
    { said: 'Is that disputed?', answer: 100 },
    { said: 'And the weather?', steps: [{ fetch: 'weather' }], answer: 150 },
    {
      afterPause: true,
      said: "What was the council's reference?",
      steps: [{ needs: 'COUNCIL-4471', from: 'council' }],
      answer: 20,
    },
    { said: 'Write it all up', steps: [{ write: 'report.md', content: prose('report', 1200) }], answer: 40 },
    { afterPause: true, said: 'Send it to me', steps: [{ attach: 'report.md' }], answer: 10 },
    { said: 'Remind me to read it', steps: [{ remind: 'Read the report' }], answer: 15 },
  ],
  coding: [
    {
      said: 'How do orders and stock fit together?',
      steps: [{ run: 'ls' }, { read: 'orders.js' }, { read: 'stock.js' }],
      answer: 200,
    },
    { said: 'Run the tests', steps: [{ run: 'cat test.log' }], answer: 30 },
    {
      said: 'Add refunds',
      steps: [{ write: 'refunds.js', content: code('refund', 20) }, { run: 'cat test.log' }],
      answer: 80,
    },
    {
      afterPause: true,
      said: 'Now the prices',
      steps: [{ read: 'prices.js' }, { write: 'prices.js', content: code('cost', 30) }],
      answer: 80,
    },
    { said: 'Test again', steps: [{ run: 'cat test.log' }], answer: 20 },
    { said: 'Why filter first?', answer: 120 },
    {
      afterPause: true,
      said: 'Use the stock limit in refunds',
      steps: [
        { needs: 'STOCK-4471', from: 'stock.js' },
        { write: 'refunds.js', content: code('repay', 22) },
      ],
      answer: 60,
    },
    { said: 'Test again', steps: [{ run: 'tail -n 5 test.log' }], answer: 20 },
    { afterPause: true, said: 'What changed today?', steps: [{ run: 'wc -l *.js' }], answer: 150 },
    { said: 'Thanks', answer: 10 },
  ],
};

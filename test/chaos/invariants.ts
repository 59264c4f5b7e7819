// What must hold once the last gateway has finished all that was left.
import { expect } from 'vitest';
import { EVERY_MS } from './jobs.ts';
import { repeatsIn, tallyOf } from './parts.ts';
import type { World } from './world.ts';

// oxlint-disable-next-line typescript/no-explicit-any -- Columns are whatever the query names.
type Row = Record<string, any>;
type Facts = Awaited<ReturnType<typeof factsOf>>;

export async function checkInvariants(world: World) {
  const facts = await factsOf(world);
  expect(facts.integrity, 'the database is sound').toEqual(['ok']);
  expect(repeatsIn(facts.tally), 'no tool call runs twice').toEqual([]);
  expect(facts.tally, 'no call of a broken stream runs').not.toContain('half');
  const checks = [intake, answers, deliveries, approvals, subagents, reminders, compaction];
  for (const check of checks) check(world, facts);
  for (const job of world.jobs.ids) jobRuns(world, facts, job);
}

async function factsOf({ home, people, database }: World) {
  const receipts = await home.json('receipts', '--limit', '1000000');
  using db = database();
  const all = (sql) => db.prepare(sql).all() as Row[];
  // A notice that was itself cut off waits for the owner's terminal, which shows them for as long as it is open.
  let atTerminal = '';
  while (all(`SELECT id FROM outbox_outputs WHERE status = 'pending' AND channel = 'terminal'`).length > 0)
    atTerminal += (await home.try('ask', 'Any news?')).stderr;
  return {
    receipts,
    receiptsOf: Map.groupBy(receipts, ({ text }) => /Do (order\d+)\.$/.exec(text)?.[1]),
    toOwner: [...people.owners.flatMap(({ texts }) => texts), atTerminal].join('\n'),
    tally: tallyOf(home),
    integrity: all('PRAGMA integrity_check').map((row) => row.integrity_check),
    history: all(`SELECT conversation, message ->> 'role' AS role, message ->> 'text' AS text
                  FROM history_messages ORDER BY id`),
    subagents: all('SELECT id, label FROM subagents'),
    runs: all(`SELECT run.*, inbox.input ->> 'retry' AS retry
               FROM chaos_runs run LEFT JOIN inbox_inputs inbox ON inbox.id = run.input ORDER BY dueAt`),
  };
}

function intake({ people: { orders, chats }, counts }: World, { receipts, receiptsOf }: Facts) {
  for (const { name } of orders) expect(receiptsOf.get(name), `${name} is accepted once`).toHaveLength(1);
  // Chats are taken in side by side, so only the messages of one chat keep their order.
  for (const chat of chats) {
    const own = orders.filter((order) => order.chat === chat);
    const places = own.map(({ name }) => receipts.indexOf(receiptsOf.get(name)[0]));
    expect(places, "a chat's messages are accepted in order").toEqual(places.toSorted((a, b) => a - b));
  }
  counts.add('messages', orders.length);
}

function answers({ people, counts, timedOut }: World, { receiptsOf, tally }: Facts) {
  for (const { name, chat, marks, pieces, faulted } of people.orders) {
    const [{ id: turn, status, reply, deliveries }] = receiptsOf.get(name);
    const endings = ['answered', 'interrupted', ...(faulted || timedOut.has(turn) ? ['failed'] : [])];
    expect(endings, `${name}: ${reply}`).toContain(status);
    counts.add(`messages ${status}`);

    const replies = deliveries.filter(({ id }) => id.includes('#reply')).map((each) => each.status);
    expect([['delivered'], ['unknown']], `${name} has one reply`).toContainEqual(replies);
    if (status !== 'answered') continue;
    expect(tally, `the calls of ${name} ran`).toEqual(expect.arrayContaining(marks));
    if (replies[0] === 'delivered')
      expect(piecesIn(chat), `the answer to ${name} arrived`).toEqual(expect.arrayContaining(pieces));
  }
  counts.add('tool calls', tally.length);
}

function deliveries({ people, counts }: World, { receipts, receiptsOf, toOwner }: Facts) {
  const all = new Map(receipts.flatMap((receipt) => receipt.deliveries).map((each) => [each.id, each]));
  for (const chat of people.chats) {
    const own = people.orders.filter((order) => order.chat === chat);
    const arrived = piecesIn(chat);
    expect(arrived, 'pieces arrive once, in order, in their own chat').toEqual(
      own.flatMap(({ pieces }) => pieces).filter((piece) => arrived.includes(piece)),
    );
    expect(chat.texts.join(), 'no part of a broken stream is sent').not.toContain('HALF');

    const cutOff = own
      .flatMap(({ name }) => receiptsOf.get(name))
      .filter(({ status, deliveries }) => status === 'interrupted' && deliveries.every(isDelivered));
    const told = chat.texts.filter((text) => text.includes('/retry') && !text.startsWith('⚠️'));
    expect(told.length, 'a chat hears of each turn that was cut off').toBeGreaterThanOrEqual(cutOff.length);

    const doubtful = [...all.values()].filter(
      ({ id, to, status }) =>
        status === 'unknown' && to.chat === String(chat.id) && !id.startsWith('notice:'),
    );
    const notices = toOwner.split(`chat ${chat.id} may not have arrived`).length - 1;
    expect(notices, 'the owner hears of each doubtful delivery').toBeGreaterThanOrEqual(doubtful.length);
    counts.add('pieces', arrived.length);
    counts.add('deliveries reported as unknown', doubtful.length);
  }
}

function approvals({ people, counts }: World, { tally }: Facts) {
  for (const { name, extra, approved } of people.orders) {
    const ran = tally.includes(`${name}-host`);
    if (ran) expect(approved, `${name} ran on the host only after a yes`).toBe(true);
    if (['yes', 'no', 'ignored'].includes(extra)) counts.add(`host commands ${ran ? 'run' : 'not run'}`);
  }
}

/** A result reaches the parent from a call that waits for it, or else as a message. */
function subagents({ people, counts }: World, facts: Facts) {
  const reports = [...facts.receipts, ...facts.history.filter(({ role }) => role === 'tool')];
  const reportsOf = Map.groupBy(reports, ({ text }) => /^Subagent (\S+) \(/.exec(text)?.[1]);
  for (const { id, label } of facts.subagents) {
    expect(reportsOf.get(id), `the subagent for ${label} reports once`).toHaveLength(1);
    if (reportsOf.get(id)[0].text.includes('has answered')) expect(facts.tally).toContain(label);
  }
  const labels = facts.subagents.map(({ label }) => label);
  expect(repeatsIn(labels), 'no subagent is started twice').toEqual([]);
  for (const { name } of answered(people, facts, 'subagent', 'awaited'))
    expect(labels).toContain(`${name}-chore`);
  counts.add('subagents', labels.length);
}

function reminders({ people, counts }: World, facts: Facts) {
  const arrived = people.owners[1].texts.flatMap((text) => /^⏰ (\S+)/.exec(text)?.[1] ?? []);
  expect(repeatsIn(arrived), 'no reminder comes twice').toEqual([]);
  for (const { name } of answered(people, facts, 'reminder')) {
    const runs = facts.receipts.filter(({ text }) => text === `${name}-reminder`);
    expect(runs, `the reminder of ${name} runs once`).toMatchObject([{ status: 'answered' }]);
    if (runs[0].deliveries[0].status !== 'unknown') expect(arrived).toContain(`${name}-reminder`);
  }
  counts.add('reminders', arrived.length);
}

/** A record of a missed run stands for all from there to the next record. */
function jobRuns({ counts }: World, { runs, receipts, tally, toOwner }: Facts, job: string) {
  const own = runs.filter((run) => run.job === job);
  const due = own.filter(({ retry }) => !retry);
  for (const [index, { dueAt }] of due.slice(1).entries()) {
    const gap = dueAt - due[index].dueAt;
    if (due[index].input) expect(gap, 'each due run is made once, or recorded as missed').toBe(EVERY_MS);
    else expect(gap, 'a missed run is not also made').toBeGreaterThan(0);
  }

  const made = receipts.filter(({ id }) => id.startsWith(`job:${job}:`));
  const recorded = own.flatMap(({ input }) => input ?? []);
  expect(new Set(made.map(({ id }) => id)), 'each run is on record').toEqual(new Set(recorded));
  for (const { id, status } of made) {
    if (status === 'answered' && !own.find(({ input }) => input === id).retry) expect(tally).toContain(id);
    counts.add(`job runs ${status}`);
  }
  if (made.some(({ status }) => status === 'interrupted'))
    expect(toOwner, 'the owner hears of a run that was cut off').toMatch(
      new RegExp(`Job ${job} .* was cut off`),
    );
  counts.add('job runs recorded as missed', own.length - made.length);
}

/** Each summary counts the orders in it, so one that is dropped or taken in twice shows in the count. */
function compaction({ people }: World, { history }: Facts) {
  const said = history.filter(({ role, text }) => role === 'user' && /Do order\d+\.$/.test(text));
  const names = said.map(({ text }) => /order\d+/.exec(text)[0]);
  expect(repeatsIn(names), 'no message is in the history twice').toEqual([]);
  for (const inOne of Map.groupBy(said, ({ conversation }) => conversation).values()) {
    for (const [index, { text }] of inOne.entries()) {
      const { name, known } = people.orders[/\d+/.exec(text)[0]];
      for (const count of known)
        expect(count, `at ${name}, the model knows of each order once`).toBe(index + 1);
    }
  }
}

const isDelivered = ({ status }) => status === 'delivered';
const piecesIn = (chat) => chat.texts.flatMap((text) => /^order\d+-piece\d/.exec(text) ?? []);
const answered = ({ orders }, { receiptsOf }: Facts, ...extras) =>
  orders.filter(({ name, extra }) => extras.includes(extra) && receiptsOf.get(name)[0].status === 'answered');

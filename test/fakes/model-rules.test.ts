// Other tests pass by not being refused, which proves something only while the fakes do refuse.
import { expect, test } from 'vitest';
import { refusalOf } from './anthropic-rules.ts';
import { responsesRefusal } from './responses.ts';

const said = (role, ...content) => ({ role, content });
const user = said('user', { type: 'text', text: 'hi' });
const calling = (id = 'a', ...before) =>
  said('assistant', ...before, { type: 'tool_use', id, name: 'read', input: {} });
const result = (id = 'a') => said('user', { type: 'tool_result', tool_use_id: id });
const marked = { type: 'text', text: 'hi', cache_control: { type: 'ephemeral' } };
const budget = { type: 'enabled', budget_tokens: 1024 };

test.for([
  ['without `tool_result`', { messages: [user, calling(), user] }],
  ['unexpected `tool_use_id`', { messages: [result()] }],
  ['should match pattern', { messages: [user, calling('f.read:0'), result('f.read:0')] }],
  ['must be unique', { messages: [user, calling(), result(), calling(), result()] }],
  ['non-whitespace', { messages: [said('user', { type: 'text', text: '\n' })] }],
  ['no low surrogate', { messages: [said('user', { type: 'text', text: '\uD83D' })] }],
  ['maximum of 4', { system: Array(5).fill(marked) }],
  [
    'Invalid `signature`',
    { messages: [user, calling('a', { type: 'thinking', thinking: '', signature: 'x' }), result()] },
  ],
  ['not supported for this model', { thinking: budget }],
  ['Expected `thinking`', { thinking: budget, messages: [user, calling(), result()] }, { thinks: 'budget' }],
])('Messages refuses a request with "%s"', ([words, body, rules = {}]) => {
  expect(refusalOf({ model: 'm', max_tokens: 2048, messages: [user], ...body }, rules).error).toContain(
    words,
  );
});

const call = { type: 'function_call', call_id: 'a', name: 'read', arguments: '{}' };
const output = { type: 'function_call_output', call_id: 'a', output: 'done' };

test.for([
  ['No tool output', [call]],
  ['No tool call', [output]],
  ["begins with 'fc'", [{ ...call, id: 'toolu_1' }, output]],
  ['too long', [{ ...call, call_id: 'x'.repeat(65) }]],
  ["required 'reasoning' item", [{ ...call, id: 'fc_1_after_rs_1' }, output]],
  ['not persisted', [{ type: 'reasoning', id: 'rs_1', summary: [] }]],
  ['could not be verified', [{ type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'x' }]],
  ["Invalid value: 'input_text'", [said('assistant', { type: 'input_text', text: 'hi' })]],
])('Responses refuses a request with "%s"', ([words, input]) => {
  expect(JSON.stringify(responsesRefusal({ model: 'm', store: false, input }, {}))).toContain(words);
});

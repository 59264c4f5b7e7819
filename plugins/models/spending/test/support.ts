import { inlinePlugin } from '@claw/core/testing';
import { startGateway, until } from '../../../../test/support/automation.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

/** A gateway whose model is `claw.answer`, and whose every call uses `claw.usage`. */
export async function startSpending(config = {}, home = '') {
  const calls = [];
  const providers = { metered: { description: 'Reports its usage', settings: { type: 'object' } } };
  const model = inlinePlugin('metered', { api: '*', contributes: { providers } }, (ctx) =>
    ctx.add('providers', 'metered', () => ({
      async complete(_, request) {
        calls.push(request);
        const reply = await claw.answer(request);
        const message = { role: 'assistant', model: 'metered/any', usage: claw.usage, text: '', calls: [] };
        if (typeof reply === 'string') return { ...message, text: reply };
        const made = reply.map(([name, args]) => ({
          id: crypto.randomUUID(),
          name,
          arguments: JSON.stringify(args),
        }));
        return { ...message, calls: made };
      },
    })),
  );
  const built = ['spending', 'subagents', 'infer'].map((name) => bundledPlugin(name));
  const gateway = await startGateway({
    config: { model: 'metered/any', ...config },
    plugins: [...built, model],
    home,
  });

  const questions = () => gateway.texts().filter((text) => text.includes('/approve'));
  let answered = 0;
  const claw = Object.assign(gateway, {
    calls,
    questions,
    usage: { input: 100, cached: 0, output: 0 },
    answer: (_request): unknown => endlessly(),
    asked: () => until(() => questions().length > answered),
    /** Waits for the next question, and answers it. */
    async reply(command: 'approve' | 'deny') {
      await claw.asked();
      await gateway.say(`/${command} ${/\/approve (\w+)/.exec(questions()[answered++])[1]}`);
    },
  });
  return claw;
}

/** A call that is never the same, so that it is not taken for a loop. */
export const endlessly = () => [['tools', { query: crypto.randomUUID() }]];

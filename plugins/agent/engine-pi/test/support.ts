import { delimiter, dirname, join } from 'node:path';
import { inlinePlugin, tempDir } from '@claw/core/testing';
import { onTestFinished, vi } from 'vitest';
import { startGateway } from '../../../../test/support/automation.ts';
import { ROOT } from '../../../../test/support/home.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

/** Has the real pi, and a Node that can run it. */
export const PATH = [dirname(process.execPath), join(ROOT, 'node_modules/.bin'), process.env.PATH].join(
  delimiter,
);

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

export const bash = (command) => [['bash', { command }]];
export const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;
export const toolsOf = ({ tools }) => tools.map(({ name }) => name);
export const lastText = ({ messages }) => messages.at(-1).text;

/** The real plugins in this process, with `main` on pi. */
export async function startPi(config = {}, { home = '', plugins = [] } = {}) {
  vi.stubEnv('PATH', PATH).stubEnv('HOME', tempDir());
  onTestFinished(() => void vi.unstubAllEnvs());
  const activities = [];
  const watcher = inlinePlugin('watcher', { api: '*', contributes: { daemons: { watcher: {} } } }, (ctx) =>
    ctx.add('daemons', 'watcher', () => ctx.on('activity', ({ activity }) => activities.push(activity))),
  );
  const built = ['engine-pi', 'spending', 'compaction'].map((name) => bundledPlugin(name));
  const claw = await startGateway({
    config: { engine: 'pi', ...config },
    plugins: [...built, watcher, ...plugins],
    home,
  });
  return Object.assign(claw, {
    activities,
    stored: (conversation = 'main/owner') =>
      claw.history.since(0, 1000, conversation).map(({ message }) => message),
    status: () => claw.inbox.receipts({ kind: 'message', limit: 1 })[0].status,
    check: async (name = 'pi') => (await claw.kernel.load('checks', name))(),
  });
}

// The driver: a process that runs one browser for claw, and ends with either of them.
import { setTimeout } from 'node:timers/promises';
import { createBirpc } from 'birpc';
import type { Driver, Supervisor } from '../protocol.ts';
import { Chromium } from './chromium.ts';
import { RequestGate } from './request-gate.ts';
import { ConversationTabs } from './conversation-tabs.ts';

const CLOSING_MS = 4000;

let launching: Promise<Chromium> | undefined;
let windows: ConversationTabs;
let isHandedOver = false;

const driver: Driver = {
  async launch(launch) {
    launching = Chromium.launch(launch, (destination) => supervisor.reach(destination));
    const { context, downloadsDir, signIns } = await launching;
    if (!launch.visible) {
      const gate = signIns && (await RequestGate.open(context, signIns, supervisor));
      windows = new ConversationTabs({ context, downloadsDir, supervisor, gate });
    }
    context.on('close', () => isHandedOver || void end());
  },
  async act(conversation, action) {
    const outcome = await windows.act(conversation, action);
    await (await launching)!.keepCookies();
    return outcome;
  },
  cutConnections: async () => (await launching)!.proxy.closeConnections(),
  screenshot: async () => windows.screenshot(),
  async addCookies(cookies) {
    const chromium = (await launching)!;
    chromium.signIns?.add(cookies.map(({ domain }) => domain));
    return chromium.addCookies(cookies);
  },
  async handOver(url) {
    isHandedOver = true;
    await (await launching)!.handOver(url);
  },
};

const supervisor: Supervisor = createBirpc<Supervisor, Driver>(driver, {
  post: (message: object) => process.send!(message, undefined, undefined, () => undefined),
  on: (listener) => process.on('message', listener),
  timeout: -1,
});

/** On exit, Playwright kills a browser that has not closed by then. */
async function end(): Promise<void> {
  const closing = launching?.then((chromium) => chromium.close()).catch(() => undefined);
  await Promise.race([closing, setTimeout(CLOSING_MS)]);
  process.exit();
}

for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, () => void end());
if (!process.connected) void end();

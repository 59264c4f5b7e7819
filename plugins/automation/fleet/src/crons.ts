// The manifest's `crons`, as jobs and as a page.
import { extname } from 'node:path';
import { interpreterFor } from '@claw/core/lib';
import { findProbePath } from './declaration.ts';
import { parseCronMessage } from './cron-message.ts';
import type { Declaration } from './schema.ts';
import type { ScriptCommand, DeployedJob } from './installation.ts';

export const CRONS = 'CRONS.md';

export function channelOf(account: string): string {
  return `telegram-${account}`;
}

export function readJobs(declared: Declaration, timeZone: string, ownChannel?: string): DeployedJob[] {
  const enabled = declared.crons.filter((cron) => cron.enabled);
  return enabled.map(({ name, cron, message, account, ...entry }) => {
    const isOwn = !account || account === declared.telegram?.account;
    const job = {
      name,
      cron: cron.trim(),
      timeZone: entry.time_zone ?? declared.time_zone ?? timeZone,
      channel: isOwn ? ownChannel : channelOf(account),
      silent: entry.no_deliver,
    };
    const words = parseCronMessage(message, declared.scripts);
    if (!words) return { ...job, message };
    const secrets = [...new Set([...declared.secrets, ...entry.secrets])];
    return { ...job, command: { ...words, timeoutSeconds: entry.timeout_s, secrets } };
  });
}

/** It gets the interpreter that the jobs give scripts of its kind, such as that of a virtual environment. */
export function readProbe(declared: Declaration): ScriptCommand | undefined {
  const { crons, scripts, secrets, smoke_test } = declared;
  const path = findProbePath(declared);
  if (!path) return undefined;
  const commands = crons.flatMap(({ message }) => parseCronMessage(message, scripts) ?? []);
  const alike = commands.find((command) => extname(command.path) === extname(path));
  const interpreter = alike?.interpreter ?? interpreterFor(path);
  return { interpreter, path, args: [], timeoutSeconds: smoke_test?.max_wait_s ?? 120, secrets };
}

export function renderCronsPage({ crons, scripts, time_zone }: Declaration): string {
  const lines = crons.map(({ name, cron, message, enabled, time_zone: zone = time_zone }) => {
    const when = `\`${cron.trim()}\`${zone ? ` ${zone}` : ''}`;
    const kind = parseCronMessage(message, scripts) ? 'script' : 'agent turn';
    return `- **${name}**, ${when} (${enabled ? kind : 'turned off'}): ${message.trim().replaceAll(/\s+/g, ' ')}\n`;
  });
  return `<!-- Generated from manifest.json. Change the jobs there, and deploy. -->\n${lines.join('')}`;
}

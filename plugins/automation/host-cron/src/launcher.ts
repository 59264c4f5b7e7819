// Every line runs one small shell script, which makes up for cron's bare environment and keeps the lines short.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Context, Host } from '@claw/core';
import { shellQuote } from '@claw/core/lib';
import { lineFor } from './crontab.ts';
import type { CronJob } from './jobs.ts';
import { scheduleFor } from './timing.ts';

/** Either entry point's context. */
type Ctx = Pick<Context, 'dataDir'> & { use(name: 'host'): Host };

/** A row of `claw cron list`. */
export interface ListedCronJob extends CronJob {
  line: string;
  nextAt?: number;
  installed: boolean;
}

/** None of these holds a secret. */
const CARRIED = ['LANG', 'TZ', 'NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'SSL_CERT_DIR', 'REQUESTS_CA_BUNDLE'];

export function launcherFile(ctx: Ctx): string {
  return join(ctx.dataDir(), 'fire.sh');
}

/** The last word of this home's lines, and of no other's. */
export function markerOf(ctx: Ctx): string {
  return `claw:${hash('sha256', ctx.use('host').home).slice(0, 12)}`;
}

export function launcherText(ctx: Ctx, path: string[]): string {
  const carried = CARRIED.flatMap((name) => (process.env[name] ? `${name}=${process.env[name]}` : []));
  const variables = [`CLAW_HOME=${ctx.use('host').home}`, `PATH=${path.join(delimiter)}`, ...carried];
  const exports = variables.map((variable) => `export ${shellQuote(variable)}\n`).join('');
  return `# Written by claw cron sync, format 1. Run that again to change it.\n${exports}${launchLine(ctx)}`;
}

export function launchLine(ctx: Ctx): string {
  const { command, configFile } = ctx.use('host');
  const profile = existsSync(configFile) ? ['--config', configFile] : [];
  return `exec ${shellQuote(...command, ...profile)} cron fire "$@"\n`;
}

/** Each job with its line. */
export function withLines(ctx: Ctx, jobs: CronJob[]): (CronJob & { line: string })[] {
  const zone = machineZone();
  return jobs.map((job) => {
    const { fields, ifDue } = scheduleFor(job, zone);
    const flags = [...(ifDue ? ['--if-due'] : []), ...(job.name.startsWith('-') ? ['--'] : [])];
    const argv = ['/bin/sh', launcherFile(ctx), ...flags, job.agent, job.name];
    const meant = `${job.cron.trim().replaceAll(/\s+/g, ' ')} ${job.timeZone}`;
    return { ...job, line: lineFor(fields, argv, `${meant} ${markerOf(ctx)}`) };
  });
}

/** The zone of the cron daemon, which knows nothing of the user's TZ. */
function machineZone(): string {
  const code = 'new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC"';
  return execFileSync(process.execPath, ['-p', code], { env: {}, encoding: 'utf8' }).trim();
}

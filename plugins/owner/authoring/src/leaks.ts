// Finds secrets among the files of a package. A published version cannot be taken back.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '@claw/core';
import { readText } from '@claw/core/lib';
import { envLines, envValues } from '@claw/core/lib/env';
import type { Files } from '@claw/registry/client';

export interface Leak {
  path: string;
  line: number;
  /** What it is, and never the secret itself. */
  what: string;
}

const SECRET_FILE =
  /(^|\/)(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|\.(env|npmrc|netrc))$|\.(p12|pfx|jks|keystore|ppk)$/i;
const ENV_FILE = /(^|\/)(?![^/]*(example|sample|template))[^/]*\.env(\.(local|production|development))?$/i;
const SECRET_NAME = /(TOKEN|SECRET|PASSWORD|PASSWD|_KEY|APIKEY)$/i;
/** Not a path, nor as short as a word such as "password". */
const SECRET_VALUE = /^(?![/~]).{12}/s;

const TOKENS: [what: string, pattern: RegExp][] = [
  ['a private key', /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[^]{0,150}?[A-Za-z\d+/]{60}/g],
  ['a claw signing key', /ed25519-secret:[\w-]{64}/g],
  ['an API key', /\bsk-(?:(?:ant|proj|or|svcacct)-[\w-]{32,200}|[A-Za-z\d]{32,200})/g],
  ['a GitHub token', /\b(?:gh[pousr]_[A-Za-z\d]{36}|github_pat_\w{60})/g],
  ['a GitLab token', /\bglpat-[\w-]{20}/g],
  ['an AWS key', /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g],
  ['a Google API key', /\bAIza[\w-]{35}(?![\w-])/g],
  ['a Slack token', /\b(?:xox[abeprs]|xapp)-\d[A-Za-z\d-]{24,200}/g],
  ['a Stripe key', /\b[rs]k_live_[A-Za-z\d]{24}/g],
  ['an npm token', /\bnpm_[A-Za-z\d]{36}\b/g],
  ['a Hugging Face token', /\bhf_[A-Za-z]{34}\b/g],
  ['a ClawHub token', /\bclh_[\w-]{32}/g],
  ['a Telegram bot token', /(?<!\d)\d{8,10}:AA[\w-]{33}/g],
  ['a Discord bot token', /\b[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}(?![\w-])/g],
];

/** Beside the stored secrets, it knows those in the environment and in the .env files of `folder`. */
export function findLeaks(files: Files, folder: string, host: Host): Leak[] {
  for (const [name, value = ''] of [...Object.entries(process.env), ...envEntries(folder)]) {
    if (SECRET_NAME.test(name) && SECRET_VALUE.test(value) && !isPlaceholder(value)) host.mask(name, value);
  }
  return [...files].flatMap(([path, data]) => {
    if (SECRET_FILE.test(path) || ENV_FILE.test(path)) return { path, line: 1, what: 'a file of secrets' };
    // Without its zero bytes, a secret in UTF-16 reads as it does in UTF-8.
    const text = data.toString().replaceAll('\0', '');
    const found = knownValue(text, host) ?? token(text);
    return found ? { path, line: text.slice(0, found.at).split('\n').length, what: found.what } : [];
  });
}

type Found = { at: number; what: string } | undefined;

function knownValue(text: string, host: Host): Found {
  const masked = host.redact(text);
  if (masked === text) return undefined;
  let at = 0;
  while (text[at] === masked[at]) at++;
  const start = masked.lastIndexOf('[secret ', at) + '[secret '.length;
  return { at, what: `the value of ${masked.slice(start, masked.indexOf(']', start))}` };
}

function token(text: string): Found {
  for (const [what, pattern] of TOKENS) {
    const match = text.matchAll(pattern).find(([value]) => !isPlaceholder(value.slice(-40)));
    if (match) return { at: match.index, what };
  }
  return undefined;
}

/** Such as the keys in a manual: sk-xxxxxxxx…, or AWS's that end in EXAMPLE. */
function isPlaceholder(value: string): boolean {
  return /example|your[_-]|changeme|placeholder|([\w*.])\1{7}/i.test(value);
}

function envEntries(folder: string): [string, string][] {
  return readdirSync(folder)
    .filter(
      (name) => ENV_FILE.test(name) && statSync(join(folder, name), { throwIfNoEntry: false })?.isFile(),
    )
    .flatMap((name) => [...envValues(envLines(readText(join(folder, name))!))]);
}

#!/usr/bin/env node
// A claw script. Put your work in run(), and leave the rest to keep the contract.
import { spawnSync } from 'node:child_process';
import { lstatSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

type Result = { status: 'ok' | 'degraded' | 'error'; alert?: string; error?: string; [key: string]: unknown };

const WORKSPACE = resolve(process.env.CLAW_WORKSPACE ?? '.');

async function run(): Promise<Result> {
  // const urgent = infer<boolean>('Is this urgent?', mail, { type: 'boolean' });
  // send('The parcel has shipped.');
  // writeBrief('Two parcels are due today.');
  // return { status: 'degraded', alert: 'The disk is 95% full.' };
  return { status: 'ok' };
}

/** The model's answer: data that fits the JSON Schema if there is one, or else text. */
export function infer<Answer = string>(question: string, material = '', schema?: object): Answer {
  const flags = schema ? ['--schema', JSON.stringify(schema)] : [];
  const { text, data } = JSON.parse(claw(['infer', ...flags], `${question}\n\n${material}`));
  return schema ? data : text;
}

export function send(markdown: string): void {
  claw(['send'], markdown);
}

/** Replaces this agent's part of the morning brief, whole or not at all. */
export function writeBrief(text: string): void {
  const cache = join(WORKSPACE, 'cache');
  mkdirSync(cache, { recursive: true });
  if (lstatSync(cache).isSymbolicLink())
    throw new Error(`${cache} is a link, which the agent may have planted`);
  const draft = join(cache, `${crypto.randomUUID()}.tmp`);
  writeFileSync(draft, text);
  renameSync(draft, join(cache, 'morning-brief-ready.txt'));
}

function claw(args: string[], input: string): string {
  const { status, stdout, stderr, error } = spawnSync('claw', args, { input, encoding: 'utf8' });
  if (status !== 0) throw error ?? new Error(stdout ? JSON.parse(stdout).error : stderr.trim());
  return stdout;
}

try {
  console.log(JSON.stringify(await run()));
} catch (error) {
  console.error(error);
  console.log(JSON.stringify({ status: 'error', error: String(error) }));
}

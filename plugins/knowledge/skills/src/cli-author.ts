import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import type { CliRun } from '@claw/core';
import { messageOf, plural, unlessMissing } from '@claw/core/lib';
import { checkSkill, type Finding, skillName } from '@claw/core/lib/skill';
import { folderOf, type Run } from './cli-find.ts';
import { workspaceRoot } from './discover.ts';
import { digestOf, readInside, skillFileOf } from './folder.ts';
import { statOf } from './overview.ts';
import type { Parts } from './parts.ts';

const LINK = /\]\((?![a-z]+:|[#/~{$])([^\s()#]{1,300})[^\s()]{0,300}\)/gi;

export function create({ ctx }: Parts, { args: [given], cwd, print }: CliRun): void {
  const folder = resolve(cwd, given!);
  const name = basename(folder);
  if (skillName(name) !== name) {
    throw new Error(
      `A skill's folder is named in lower case with single hyphens, such as "${skillName(name) || 'my-skill'}".`,
    );
  }
  if (unlessMissing(() => readdirSync(folder))?.length)
    throw new Error(`${folder} exists already, and is not empty.`);

  cpSync(join(ctx.packageDir, 'template'), folder, { recursive: true });
  const file = join(folder, 'SKILL.md');
  // Quoted, since YAML takes a name such as 2048 for a number.
  writeFileSync(file, readFileSync(file, 'utf8').replace('NAME', /^\p{L}/u.test(name) ? name : `"${name}"`));
  print(
    `Created ${folder}. Edit its SKILL.md, then run \`claw skill check ${given}\` and \`claw skill test ${given}\`.`,
  );
  print(`Your agent uses it once it is in ${workspaceRoot(ctx, 'main')}.`);
}

export async function check(parts: Parts, run: Run): Promise<number> {
  const folder = await folderOf(parts, run);
  const name = skillFileOf(folder);
  const findings = findingsIn(folder, name).toSorted((a, b) => a.line - b.line);
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const path = join(folder, name);

  if (run.options.json)
    run.print(
      JSON.stringify(
        findings.map((finding) => ({ path, ...finding })),
        undefined,
        2,
      ),
    );
  else {
    const shown = relative(run.cwd, path).startsWith('..') ? path : relative(run.cwd, path);
    for (const { line, severity, message } of findings)
      run.print(`${shown}:${line}: ${severity}: ${message}`);
    run.print(errors > 0 ? `${plural(errors, 'error')}.` : `${basename(folder)} follows the specification.`);
  }
  return errors > 0 ? 1 : 0;
}

function findingsIn(folder: string, name: string): Finding[] {
  try {
    const text = readInside(folder, name);
    const findings = [
      ...checkSkill(readFileSync(join(folder, name), 'utf8'), basename(folder)),
      ...brokenLinks(folder, text),
    ];
    if (name !== 'SKILL.md')
      findings.push({ line: 1, severity: 'error', message: 'The file must be named SKILL.md.' });
    // A skill that has no digest cannot be granted anything.
    digestOf(folder);
    return findings;
  } catch (error) {
    return [{ line: 1, severity: 'error', message: messageOf(error) }];
  }
}

function* brokenLinks(folder: string, text: string): Iterable<Finding> {
  let inCode = false;
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trimStart().startsWith('```')) inCode = !inCode;
    for (const [, target] of inCode ? [] : line.matchAll(LINK)) {
      if (statOf(join(folder, target!.replaceAll('%20', ' ')))) continue;
      yield {
        line: index + 1,
        severity: 'warning',
        message: `It links to ${target}, which is not in the folder.`,
      };
    }
  }
}

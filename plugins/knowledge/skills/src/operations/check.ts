import { readFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { messageOf, plural } from '@claw/core/lib';
import { checkSkill, type Finding } from '@claw/core/lib/skill';
import { digestOf, readInside, skillFileOf } from '../folder.ts';
import { statOf } from '../overview.ts';

export type FileFinding = Finding & { path: string };

const LINK = /\]\((?![a-z]+:|[#/~{$])([^\s()#]{1,300})[^\s()]{0,300}\)/gi;

export function checkFolder(folder: string): FileFinding[] {
  const name = skillFileOf(folder);
  const findings = findingsIn(folder, name).toSorted((a, b) => a.line - b.line);
  return findings.map((finding) => ({ path: join(folder, name), ...finding }));
}

export function countErrors(findings: Finding[]): number {
  return findings.filter(({ severity }) => severity === 'error').length;
}

export function showFindings(findings: FileFinding[], dir: string, cwd: string): string {
  const lines = findings.map(({ path, line, severity, message }) => {
    const shown = relative(cwd, path).startsWith('..') ? path : relative(cwd, path);
    return `${shown}:${line}: ${severity}: ${message}`;
  });
  const errors = countErrors(findings);
  const verdict =
    errors > 0 ? `${plural(errors, 'error')}.` : `${basename(resolve(cwd, dir))} follows the specification.`;
  return [...lines, verdict].join('\n');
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

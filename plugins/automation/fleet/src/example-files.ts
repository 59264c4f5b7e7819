// Files that hold private facts stay out of git, which has an `.example` of each.
import { existsSync, globSync, lstatSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { refuse } from './refusal.ts';

const SENTINEL = 'CLAWFORD_BOOTSTRAP_UNEDITED';
const SUFFIX = '.example';

/** Copies each example whose real file is missing, under a line that bars its deploy. Returns the copies. */
export function bootstrap(dir: string): string[] {
  const examples = globSync(`**/*${SUFFIX}`, { cwd: dir, exclude: ['**/node_modules'] }).toSorted();
  return examples.flatMap((name) => {
    const [example, real] = [join(dir, name), join(dir, name.slice(0, -SUFFIX.length))];
    if (!lstatSync(example).isFile() || lstatSync(real, { throwIfNoEntry: false })) return [];
    const note = `${SENTINEL}: put in the real values, then delete this line`;
    const line = real.endsWith('.md') ? `<!-- ${note} -->` : note;
    writeFileSync(real, `${line}\n${readText(example)}`, { flag: 'wx', mode: 0o600 });
    return real;
  });
}

export function refuseUnedited(files: [path: string, content: string | Buffer][]): void {
  refuse(
    'These are still copies of their examples:',
    files.flatMap(([path, content]) => (content.slice(0, 200).includes(SENTINEL) ? path : [])),
    `Put in the real values, and delete the line with ${SENTINEL}.`,
  );
}

export function missingSource(dir: string, name: string): string {
  const path = join(dir, name);
  return existsSync(path + SUFFIX)
    ? `${path} is missing. Make it from its example with --bootstrap-configs.`
    : `${path} is missing, and has no ${SUFFIX} file to make it from.`;
}

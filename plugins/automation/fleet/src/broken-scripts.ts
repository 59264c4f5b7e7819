// Finds the scripts that could not even start. It runs none of them, since a job's script acts on the world.
import { spawnSync, type SpawnSyncReturns } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, extname, isAbsolute, join } from 'node:path';
import { expandHome, interpreterFor, isInside, oneLine, resolveLinks } from '@claw/core/lib';
import { codeFolderFor, type ScriptCommand } from './installation.ts';
import type { DeployPlan } from './plan.ts';

const MAX_PARSE_MS = 60_000;

type SourceFile = [path: string, content: Buffer];

// These two read a JSON list of paths and texts, and print a line for each file that does not parse.
const PARSE_PYTHON = `
import json, sys
for path, text in json.load(sys.stdin):
    try:
        compile(text.encode("latin1"), path, "exec")
    except (SyntaxError, ValueError) as error:
        print(path + ": " + str(error))`;
const PARSE_JAVASCRIPT = String.raw`
const { stripTypeScriptTypes } = require('node:module');
for (const [path, text] of JSON.parse(require('node:fs').readFileSync(0, 'utf8'))) {
  const code = Buffer.from(text, 'latin1').toString();
  try {
    // A CommonJS file may hold what a module may not, such as a return at its top.
    require('node:vm').compileFunction(code);
  } catch {
    try {
      stripTypeScriptTypes(code, { mode: process.argv[1] });
    } catch (error) {
      console.log(path + ': ' + error.message.split('\n')[0] + ' (line ' + /\d+/.exec(error.stack) + ')');
    }
  }
}`;

/** The option with which an interpreter parses its standard input, and runs nothing. */
const PARSE_OPTIONS: Record<string, string> = { sh: '-n', bash: '-n', zsh: '-n', ruby: '-c', php: '-l' };

/** One line for each missing interpreter and each syntax error, in the scripts of jobs and in the code that changes. */
export function findBrokenScripts(plan: DeployPlan, writable: string[]): string[] {
  const { jobs, probe } = plan.deployment;
  const commands = [...jobs.map(({ command }) => command), probe].filter((command) => !!command);
  const alike = Map.groupBy(commands, ({ interpreter, path }) => `${interpreter[0]} ${extname(path)}`);
  const problems = alike.values().flatMap((group) => checkGroup(plan, group, writable));
  return [...new Set(problems)];
}

/** Checks commands that have the same interpreter and the same kind of file. */
function checkGroup(plan: DeployPlan, commands: ScriptCommand[], writable: string[]): string[] {
  const { interpreter, path } = commands[0]!;
  const [program] = interpreter;
  // claw gives every script itself, and a script with no interpreter names its own.
  if (!program || program === 'claw') return [];
  if (!findProgram(program))
    return commands.map((command) => `${command.path} is run with ${program}, and there is no such program.`);

  const files = listFilesToParse(plan, commands);
  const [usual] = interpreterFor(path);
  if (usual === 'node') {
    const mode = basename(program) === 'node' ? 'strip' : 'transform';
    return parseTogether(process.execPath, ['--no-warnings', '-e', PARSE_JAVASCRIPT, mode], files);
  }

  // Behind a launcher such as `uv run`, the usual interpreter stands in for the one that it would choose.
  const isInterpreter = isPython(program) || Object.hasOwn(PARSE_OPTIONS, basename(program));
  const parser = findProgram(isInterpreter ? program : usual);
  // This runs with the owner's rights, so it starts no program that an agent could have changed.
  if (
    !parser ||
    writable.some((folder) => isInside(folder, parser) || isInside(folder, resolveLinks(parser)))
  )
    return [];
  if (isPython(parser)) return parseTogether(parser, ['-I', '-c', PARSE_PYTHON], files);
  return files.flatMap((file) => parseAlone(parser, file));
}

/** The commands' own scripts, and each new or changed file of their kind, which they may import. */
function listFilesToParse(
  { installation, code, codeChanges }: DeployPlan,
  commands: ScriptCommand[],
): SourceFile[] {
  const kind = extname(commands[0]!.path);
  const scripts = commands.map(({ path }) => `${codeFolderFor(installation.id)}/${path}`);
  const changed = codeChanges.filter(({ path, after }) => after && kind && extname(path) === kind);
  const paths = new Set([...scripts, ...changed.map(({ path }) => path)]);
  return Array.from(paths, (path) => [path, code.get(path)!]);
}

function parseTogether(parser: string, args: string[], files: SourceFile[]): string[] {
  const input = JSON.stringify(files.map(([path, content]) => [path, content.toString('latin1')]));
  const { status, stdout, stderr, error } = runParser(parser, args, input);
  if (status !== 0) return [`${parser} does not work: ${oneLine(stderr || (error?.message ?? ''), 300)}`];
  return stdout.split('\n').filter(Boolean);
}

function parseAlone(parser: string, [path, content]: SourceFile): string[] {
  const { status, stdout, stderr } = runParser(parser, [PARSE_OPTIONS[basename(parser)]!], content);
  return status === 0 ? [] : [`${path}: ${oneLine(stderr || stdout, 300)}`];
}

function runParser(parser: string, args: string[], input: string | Buffer): SpawnSyncReturns<string> {
  return spawnSync(parser, args, { input, cwd: '/', encoding: 'utf8', timeout: MAX_PARSE_MS });
}

function isPython(program: string): boolean {
  return /^python[\d.]*$/.test(basename(program));
}

/** Looks where a script's own PATH will. */
function findProgram(name: string | undefined): string | undefined {
  if (!name) return undefined;
  const folders = [...(process.env.PATH?.split(delimiter) ?? []), dirname(process.execPath)];
  const places = name.includes('/') ? [expandHome(name)] : folders.map((folder) => join(folder, name));
  return places.find((path) => isAbsolute(path) && existsSync(path));
}

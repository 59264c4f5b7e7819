import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Grant } from '@claw/core';
import type { OwnerPrograms } from './programs.ts';

/** Letters and harmless marks, or quoted text in which the shell expands nothing. */
const WORD = /(?:[\p{L}\p{N}_@%+=:,./-]|'[^'\p{Cc}]*'|"[^"$`\\!\p{Cc}]*")+/gu;
const SUBCOMMAND = /^[a-z][a-z-]*$/;
const MAX_PREFIX_WORDS = 3;

/** Programs that run code from their arguments or their folder, or can put a file anywhere. */
const OPEN_ENDED = new Set(
  `sh bash dash zsh ksh csh tcsh fish busybox pwsh node nodejs deno bun tsx python pypy perl ruby php lua luajit java
  rscript r julia tclsh expect osascript awk gawk mawk sed sqlite psql mysql gdb vi vim nvim emacs ed less man
  env sudo doas su ssh xargs find time timeout nice ionice nohup setsid stdbuf strace watch flock chroot nsenter
  unshare script parallel tmux screen at crontab systemd-run launchctl open xdg-open code direnv mise asdf nix
  nix-shell make gmake cmake ninja just task bazel gradle mvn ant sbt cargo rustc go gcc cc clang dotnet swift
  xcodebuild npm npx pnpm pnpx yarn bunx pip pipx uv uvx poetry conda pytest tox gem bundle rake composer mix brew
  apt apt-get dpkg dnf rpm git gh hg svn docker docker-compose podman kubectl helm terraform ansible
  ansible-playbook vagrant cp mv ln tee dd install chmod tar unzip rsync scp curl wget claw`.split(/\s+/),
);

/** The words of a command that is one program with plain arguments, and nothing for any other. */
export function splitPlainCommand(command: string): string[] | undefined {
  if (!/^ *$/.test(command.replace(/\n$/, '').replaceAll(WORD, ''))) return undefined;
  return command.match(WORD) ?? undefined;
}

export function isCommandGranted(command: string, grants: Grant[], programs: OwnerPrograms): boolean {
  const words = splitPlainCommand(command);
  if (!words || !programs.find(words[0]!)) return false;
  return grants.some(
    ({ kind, value }) =>
      kind === 'command' && splitPlainCommand(value)?.every((word, at) => word === words[at]),
  );
}

/** The grant that "always" may stand for: the program and its subcommands, or else the whole command. */
export function suggestCommandGrant(
  command: string,
  cwd: string,
  programs: OwnerPrograms,
): Grant | undefined {
  const [program, ...args] = splitPlainCommand(command) ?? [];
  if (!program || !programs.find(program)) return undefined;
  const withoutVersion = basename(program).replace(/[\d.]+$/, '');
  if (OPEN_ENDED.has(withoutVersion.toLowerCase())) return undefined;

  const paths = args.map((word) => resolve(cwd, word.replaceAll(/['"]/g, '').replace(/^-[\w-]+=/, '')));
  if (paths.some((path) => existsSync(path) && !programs.isOwners(path))) return undefined;

  const other = args.findIndex((word) => !SUBCOMMAND.test(word));
  const subcommands = args.slice(0, Math.min(MAX_PREFIX_WORDS - 1, other === -1 ? Infinity : other));
  return { kind: 'command', value: [program, ...(subcommands.length > 0 ? subcommands : args)].join(' ') };
}

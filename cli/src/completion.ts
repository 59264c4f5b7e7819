import type { Command } from 'commander';
import type { completionOperations, HandlersOf } from './operations/declarations.ts';

/** Each asks claw at the time, so the commands of a new plugin are there at once. With no match, files complete. */
const SCRIPTS = {
  bash: `_claw() { COMPREPLY=($(claw __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)); }
complete -o default -F _claw claw`,
  zsh: `_claw() { compadd -- \${(f)"$(claw __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"} || _files; }
compdef _claw claw`,
  fish: `function __claw_complete
  set -l word (commandline -ct)
  claw __complete (commandline -opc)[2..] "$word" 2>/dev/null | string match -r '.+'; or __fish_complete_path "$word"
end
complete -c claw -f -a '(__claw_complete)'`,
};

export default function operations(): HandlersOf<typeof completionOperations> {
  return { completion: ({ shell }) => SCRIPTS[shell] };
}

/** What the last of `words`, which is being typed, could become. */
export function completions(program: Command, words: string[]): string[] {
  const typed = words.at(-1) ?? '';
  const command = words
    .slice(0, -1)
    .reduce(
      (parent, word) =>
        parent.commands.find((child) => [child.name(), ...child.aliases()].includes(word)) ?? parent,
      program,
    );
  const candidates = typed.startsWith('-')
    ? command
        .createHelp()
        .visibleOptions(command)
        .flatMap(({ long }) => long ?? [])
    : command.commands.map((child) => child.name());
  return candidates.filter((candidate) => candidate.startsWith(typed)).toSorted();
}

// Git's settings files, and which settings can run nothing.

export interface GitSetting {
  /** As `git config --list` names it. */
  key: string;
  value: string;
  /** Where it is in the text, without its line end. */
  start: number;
  end: number;
}

const SPACE = /(?:[ \t\r\n]|[#;][^\n]*)+/y;
const SECTION = /\[([A-Za-z\d.-]+)(?:[ \t]+"((?:[^"\\\n]|\\[^\n])*)")?\]/y;
const NAME = /([A-Za-z][A-Za-z\d-]*)[ \t]*(=|(?=\r?\n|$))/y;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', b: '\b', '"': '"', '\\': '\\', '\n': '' };
const BYTE_ORDER_MARK = '\u00EF\u00BB\u00BF';

/** `*` stands for any subsection. */
const HARMLESS = compileKeyPattern(`
  core.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol)
  core.(safecrlf|quotepath|longpaths|abbrev|whitespace|compression|commentchar|untrackedcache|preloadindex)
  core.(sparsecheckout|sparsecheckoutcone|sharedrepository|commitgraph|multipackindex|splitindex|trustctime)
  extensions.(objectformat|refstorage|worktreeconfig|partialclone|relativeworktrees)
  (user|author|committer).(name|email|useconfigonly|signingkey) (commit|tag).(gpgsign|verbose|sort)
  remote.*.(fetch|push|tagopt|mirror|prune|prunetags|promisor|partialclonefilter|gh-resolved|skipdefaultupdate)
  branch.*.(merge|rebase|description|vscode-merge-base|gh-merge-base|github-pr-[a-z-]+)
  branch.(autosetupmerge|autosetuprebase|sort) submodule.(active|recurse|fetchjobs)
  submodule.*.(active|branch|ignore|shallow|fetchrecursesubmodules)
  pull.(rebase|ff) push.(default|autosetupremote|followtags) fetch.(prune|prunetags|parallel|writecommitgraph)
  merge.(ff|conflictstyle|log|renames) rebase.(autostash|autosquash|updaterefs) rerere.(enabled|autoupdate)
  diff.(algorithm|renames|renamelimit|colormoved|noprefix|mnemonicprefix) log.(date|decorate|follow)
  (color|advice|status|index|pack|feature).[a-z]+ color.*.[a-z]+ init.defaultbranch gc.(auto|autodetach)
  maintenance.(auto|strategy) http.(postbuffer|version) lfs.(repositoryformatversion|*.(access|locksverify))
  receive.denycurrentbranch safe.directory`);
/** These run something only with other values. */
const HARMLESS_WITH: [keys: RegExp, values: RegExp][] = [
  [compileKeyPattern('core.fsmonitor'), /^(true|false)$/],
  [compileKeyPattern('submodule.*.update'), /^(checkout|rebase|merge|none)$/],
  [compileKeyPattern('core.hookspath'), /^\/dev\/null$/],
];
const NAMES_REPOSITORY = compileKeyPattern(
  'remote.*.(url|pushurl) remote.pushdefault branch.*.(remote|pushremote) submodule.*.url',
);
/** Any other scheme, and `NAME::`, has git run a helper of that name. */
const REMOTE_URL = /^((https?|ssh|git):\/\/[\w[]|\w[\w.@-]*:(?!:|\/\/))/;

function compileKeyPattern(keys: string): RegExp {
  const each = keys.trim().replaceAll('.', '\\.').replaceAll('*', '.+').split(/\s+/);
  return new RegExp(`^(${each.join('|')})$`, 's');
}

/**
 * Whether a setting can have git run nothing, or else the local path on which that depends: a `repository`
 * whose hooks a push runs, or a `worktree` that a checkout writes to.
 */
export function judgeSetting({
  key,
  value,
}: GitSetting): boolean | { repository: string } | { worktree: string } {
  if (key === 'core.worktree') return { worktree: value };
  if (!NAMES_REPOSITORY.test(key))
    return HARMLESS.test(key) || HARMLESS_WITH.some(([keys, values]) => keys.test(key) && values.test(value));
  if (REMOTE_URL.test(value)) return true;
  const path = value.replace(/^file:\/\/(?=\/[^%]*$)/, '');
  return /^[^/]*:|^-/.test(path) ? false : { repository: path };
}

/** Whether it names a server that a push may go to. */
export function isPushAddress({ key, value }: GitSetting): boolean {
  return NAMES_REPOSITORY.test(key) && !key.startsWith('submodule.') && REMOTE_URL.test(value);
}

/** Nothing, if git would refuse the text or might read it in another way. */
export function parseGitSettings(text: string): GitSetting[] | undefined {
  if (/\0|\r(?!\n)/.test(text)) return undefined;
  const settings: GitSetting[] = [];
  let at = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
  let section: string | undefined;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const found = pattern.exec(text);
    if (found) at = pattern.lastIndex;
    return found;
  };
  for (take(SPACE); at < text.length; take(SPACE)) {
    const start = at;
    const header = take(SECTION);
    if (header) {
      const subsection = header[2] === undefined ? '' : `.${header[2].replaceAll(/\\(.)/gs, '$1')}`;
      section = header[1]!.toLowerCase() + subsection;
      continue;
    }
    const name = take(NAME);
    const rest = name?.[2] ? parseValue(text, at) : { value: 'true', end: at };
    if (!name || !rest || section === undefined) return undefined;
    settings.push({ key: `${section}.${name[1]!.toLowerCase()}`, start, ...rest });
    at = rest.end;
  }
  return settings;
}

function parseValue(text: string, start: number): { value: string; end: number } | undefined {
  let [value, spaces, quoted, comment, at] = ['', '', false, false, start];
  for (; at < text.length && !/[\r\n]/.test(text[at]!); at++) {
    const mark = text[at]!;
    comment ||= !quoted && (mark === '#' || mark === ';');
    if (comment) continue;
    if (!quoted && (mark === ' ' || mark === '\t')) {
      if (value) spaces += mark;
      continue;
    }
    if (mark === '"') quoted = !quoted;
    if (mark === '\\' && text[at + 1] === '\r') at++;
    const meant = mark === '\\' ? ESCAPES[text[++at] ?? '\n'] : mark.replace('"', '');
    if (meant === undefined) return undefined;
    [value, spaces] = [value + spaces + meant, ''];
  }
  return quoted ? undefined : { value, end: Math.min(at, text.length) };
}

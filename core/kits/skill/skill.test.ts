import { checkSkill, expandSkill, parseSkill } from '@claw/core/lib/skill';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';

const CLEAN = '---\nname: notes\ndescription: Keeps notes.\n---\n\n# Notes\nWrite them down.\n';
const withFields = (lines) => parseSkill(`---\nname: notes\ndescription: d\n${lines}\n---\nBody`, 'notes');

describe('reading', () => {
  test.each([
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['a byte-order mark', `\uFEFF${CLEAN}`],
    ['no-break spaces', CLEAN.replaceAll(': ', ':\u00A0')],
    ['blank lines first', `\n\n${CLEAN}`],
    ['spaces at the ends of lines', CLEAN.replaceAll('---\n', '---  \n')],
    ['curly quotes', CLEAN.replace('Keeps notes.', '“Keeps notes.”')],
    ['dashes for its fences', CLEAN.replaceAll('---', '—')],
    ['capital keys', CLEAN.replace('name:', 'Name:').replace('description:', 'Description:')],
  ])('a file with %s reads like a clean one', (_, text) => {
    expect(parseSkill(text, 'other')).toEqual(parseSkill(CLEAN, 'other'));
  });

  test.each([
    ['an unquoted colon', '---\nname: notes\ndescription: Use when: you forget\n---\nBody', 'not valid YAML'],
    ['no opening fence', 'name: notes\ndescription: "Use when: you forget"\n---\nBody', 'lacks a ---'],
    ['no closing fence', '---\nname: notes\ndescription: "Use when: you forget"\n\nBody', 'lacks a ---'],
  ])('a file with %s loads, with a warning', (_, text, warning) => {
    expect(parseSkill(text, 'other')).toMatchObject({
      name: 'notes',
      description: 'Use when: you forget',
      body: 'Body',
      warnings: [expect.stringContaining(warning)],
    });
  });

  test.each(['Posts to #general daily', 'Says می\u200Cخواهم 👨\u200D🔧'])(
    'the description %j is kept whole',
    (text) => {
      expect(parseSkill(`---\ndescription: ${text} \n---\n`, 'x').description).toBe(text);
    },
  );

  test('tabs indent as spaces do, and letters that were lost are reported', () => {
    expect(withFields('metadata:\n\tclaw-hosts: a.example').permissions.hosts).toEqual(['a.example']);
    expect(withFields('license: caf\uFFFD').warnings).toEqual([expect.stringContaining('Save it as UTF-8')]);
  });

  test('without frontmatter, the folder and the first paragraph stand in', () => {
    const skill = parseSkill('# Title\n\n![badge](x)\n\nFirst\nwords.\n\nMore.', 'My Notes');
    expect(skill).toMatchObject({ name: 'my-notes', description: 'First words.' });
  });

  test('metadata that cannot be read is reported, and the other keys are kept', () => {
    const skill = withFields('metadata: {"openclaw": {\nuser-invocable: false');
    expect(skill.warnings.join()).toContain('requirements are unknown');
    expect(skill.userInvocable).toBe(false);
  });

  test("OpenClaw's block is read as YAML, as JSON with trailing commas, or from a string", () => {
    const json =
      '{"clawdbot": {"os": ["macos"], "primaryEnv": "B", "requires": {"bins": ["jq",], "env": ["A"]},}}';
    for (const metadata of [json, `'${json}'`]) {
      expect(withFields(`metadata: ${metadata}`)).toMatchObject({
        requires: { systems: ['darwin'], programs: ['jq'], variables: ['A'] },
        variables: ['A', 'B'],
      });
    }
    const always = withFields(
      'metadata:\n  openclaw:\n    always: true\n    os: linux\n    requires: {bins: [jq]}',
    );
    expect(always.requires).toMatchObject({ systems: ['linux'], programs: [] });
  });

  test("Claude Code's and Hermes's fields are put in claw's terms", () => {
    const lines = [
      'when_to_use: At night.',
      'allowed-tools: Read, Bash(git add:*) Bash(git status) WebFetch',
      'context: fork',
      'disable-model-invocation: True',
      'platforms: [windows]',
      'required_environment_variables: [{name: KEY, prompt: Give it}]',
      'metadata: {hermes: {requires_toolsets: [terminal], fallback_for_tools: [web_search]}}',
    ];
    expect(withFields(lines.join('\n'))).toMatchObject({
      description: 'd At night.',
      tools: ['read', 'shell', 'web_fetch'],
      fork: true,
      modelInvocable: false,
      variables: ['KEY'],
      requires: { systems: ['win32'], variables: [], tools: ['shell'], absentTools: ['web_search'] },
    });
  });

  test('one claw key declares all permissions, and none declares nothing', () => {
    const { permissions } = withFields('metadata:\n  claw-hosts: A.example b.example');
    expect(permissions).toEqual({ tools: [], hosts: ['a.example', 'b.example'], secrets: [], folders: [] });
    expect(withFields('license: MIT').permissions).toBeUndefined();
  });

  test('an oversized frontmatter is refused', () => {
    expect(() => withFields(`x: ${'y'.repeat(70_000)}`)).toThrow('64 KiB');
  });

  test('any text gives a valid name and a description on one line', () => {
    const line = fc.oneof(
      fc.constantFrom('---', 'metadata:', '  openclaw: [', 'a: &x [*x]', ''),
      fc
        .tuple(fc.constantFrom('name: ', 'description: ', 'tags: ', ''), fc.string({ unit: 'binary' }))
        .map((parts) => parts.join('')),
    );
    const property = fc.property(fc.array(line), (lines) => {
      const text = `---\n${lines.join('\n')}`;
      expect(parseSkill(text, '?').name).toMatch(/^[\p{L}\p{N}]+(-[\p{L}\p{N}]+)*$/u);
      expect(parseSkill(text, '?').description).not.toMatch(/[\p{Cc}\p{Cf}]/u);
      for (const finding of checkSkill(text, 'x')) expect(finding.line).toBeGreaterThan(0);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('a description that a YAML writer wrote comes back as it was', () => {
    const description = fc.stringMatching(/^[!-~]{1,12}( [!-~]{1,12}){0,20}$/);
    const property = fc.property(description, (text) => {
      expect(parseSkill(`---\n${stringify({ description: text })}---\n`, 'x').description).toBe(text);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('filling in', () => {
  test('the folder and the arguments are put in once, as they are', () => {
    const body = '{baseDir}/run ${CLAUDE_SKILL_DIR} $ARGUMENTS | $ARGUMENTS[0] $ARGUMENTS[5]';
    expect(expandSkill({ body }, '/s', '"a b" $& {baseDir}')).toBe(
      '/s/run /s "a b" $& {baseDir} | a b $ARGUMENTS[5]',
    );
  });

  test('prices stay, unless the skill declares arguments', () => {
    expect(expandSkill({ body: 'It costs $1.' }, '/s', "what's up")).toBe(
      "It costs $1.\n\nARGUMENTS: what's up",
    );
    expect(expandSkill({ body: '$0 $city $HOME', arguments: ['day', 'city'] }, '/s', 'now Oslo')).toBe(
      'now Oslo $HOME',
    );
  });
});

describe('checking', () => {
  const findings = (text, folder = 'notes') =>
    checkSkill(text, folder).map(({ line, severity, message }) => `${line} ${severity} ${message}`);

  test('a clean file has no findings, with either line end', () => {
    expect([...findings(CLEAN), ...findings(CLEAN.replaceAll('\n', '\r\n'))]).toEqual([]);
  });

  test('each breach is given with its line', () => {
    const lines = [
      '---',
      'name: My--Notes',
      `description: ${'x'.repeat(1025)}`,
      'version: 1',
      'allowed-tools: [Read]',
    ];
    lines.push(
      'metadata:',
      '  count: 3',
      '  claw-hosts: https://a.example',
      '  claw-host: a.example',
      '---',
      'Body',
    );
    expect(findings(lines.join('\n'))).toEqual(
      [
        /^2 error .*"my-notes"/,
        /^3 error .*1025/,
        /^4 error .*not in the specification/,
        /^5 error .*must be a string/,
        /^7 error .*quotes/,
        /^8 error .*https:/,
        /^9 error .*claw-hosts/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test.each([
    ['Body', /^1 error The first line/],
    ['---\nname: notes\n', /^1 error .*never closed/],
    ['---\nname: notes\n---\nBody', /^1 error "description" is missing/],
    ['---\nname: other\ndescription: d\n---\nBody', /^2 error .*folder's name/],
    ['---\nname: notes\ndescription: a: b\n---\nBody', /^3 error .*Quote/],
  ])('%j is refused', (text, pattern) => {
    expect(findings(text)).toEqual([expect.stringMatching(pattern)]);
  });
});

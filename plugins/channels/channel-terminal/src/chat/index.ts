import type { Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { CombinedAutocompleteProvider, type SlashCommand } from '@earendil-works/pi-tui';
import type manifest from '../manifest.ts';
import type { Opening, Project } from '../protocol.ts';
import { type Run, Session } from '../session.ts';
import { inert } from '../text.ts';
import { projectAt, withTilde } from './project.ts';
import { Screen } from './screen.ts';
import { bad, bold, dim, notable } from './theme.ts';

/** `claw chat` on a terminal. */
export async function chat(run: Run, ctx: Context<typeof manifest>): Promise<void> {
  const host = ctx.use('host');
  const where: Project = { agent: run.options.agent, project: projectAt(run.cwd, host) };
  const open = (): Promise<Opening> => run.call('terminal.open', where);
  let opening = await open();
  if (!opening.hasModel) {
    await run.claw('onboard');
    opening = await open();
  }

  run.print(`\n  ${bold('claw')} ${dim(inert(`${host.version} · ${where.agent} · ${withTilde(run.cwd)}`))}`);
  run.print(dim('  / for commands · Ctrl-J for a new line · Ctrl-D quits'));
  const completion = new CombinedAutocompleteProvider(commands(ctx), run.cwd);
  const screen = new Screen(new Session(run, true), completion, opening.typed);
  screen.transcript.recap(opening.recent);
  if (!opening.hasModel)
    screen.transcript.note(
      'No model is set up, so only commands work. Add one with `claw onboard`.',
      notable,
    );
  if (opening.offer) offerProject(run, screen, where);
  await screen.run();
}

function commands(ctx: Context<typeof manifest>): SlashCommand[] {
  const known = ctx
    .list('commands')
    .filter(({ problem }) => !problem)
    .map(({ name, declaration }) => ({
      name,
      description: declaration.description,
      argumentHint: declaration.usage,
    }));
  return [...known, { name: 'quit', description: 'Leave the chat' }].toSorted((a, b) =>
    a.name < b.name ? -1 : 1,
  );
}

function offerProject(run: Run, screen: Screen, where: Project): void {
  const { transcript } = screen;
  const folder = withTilde(where.project!);
  const answer = (grant: boolean, outcome: string) => (): void =>
    void run
      .call('terminal.project', { ...where, grant })
      .then(
        () => transcript.note(outcome),
        (error: unknown) => transcript.note(messageOf(error), bad),
      )
      .finally(() => screen.refresh());
  const yes = answer(true, `Granted ${folder}. /grants takes it back.`);
  const no = answer(
    false,
    'Not granted, and not offered again. `claw grant add --folder .` grants it later.',
  );

  if (run.options.yes) return yes();
  screen.ask({
    offer: true,
    show: () =>
      transcript.note(
        `May ${where.agent === 'main' ? 'I' : where.agent} read and change the files in ${folder}?`,
        notable,
      ),
    choices: [
      { label: 'Yes', pick: yes },
      { label: 'No', pick: no },
    ],
  });
}

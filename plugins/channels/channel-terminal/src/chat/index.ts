import type { Host } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { CombinedAutocompleteProvider, type SlashCommand } from '@earendil-works/pi-tui';
import type { ChatStartup, ChatLocation } from '../protocol.ts';
import { type ChatCommandRun, TerminalClient } from '../client.ts';
import { replaceControls } from '../text.ts';
import { findProject, withTilde } from './project.ts';
import { ChatScreen } from './screen.ts';
import { bad, bold, dim, notable } from './theme.ts';

/** `claw chat` on a terminal. */
export async function chat(run: ChatCommandRun, host: Host): Promise<void> {
  const location: ChatLocation = {
    agent: run.options.agent,
    topic: run.options.topic,
    project: findProject(run.cwd, host),
  };
  const open = (): Promise<ChatStartup> => run.call('terminal.open', location);
  let startup = await open();
  if (!startup.hasModel) {
    await run.claw('onboard');
    startup = await open();
  }

  const facts = [host.version, location.agent, location.topic, withTilde(run.cwd)].filter(Boolean);
  run.print(`\n  ${bold('claw')} ${dim(replaceControls(facts.join(' · ')))}`);
  run.print(dim('  / for commands · Ctrl-J for a new line · Ctrl-D quits'));
  const completion = new CombinedAutocompleteProvider(listCompletions(startup.commands), run.cwd);
  const screen = new ChatScreen(new TerminalClient(run, true), completion, startup.typed);
  screen.transcript.recap(startup.recent);
  if (!startup.hasModel)
    screen.transcript.note(
      'No model is set up, so only commands work. Add one with `claw onboard`.',
      notable,
    );
  if (startup.offersProject) offerProject(run, screen, location);
  await screen.run();
}

function listCompletions(commands: ChatStartup['commands']): SlashCommand[] {
  const known = commands.map(({ name, description, usage }) => ({ name, description, argumentHint: usage }));
  const quit = { name: 'quit', description: 'Leave the chat' };
  return [...known, quit].toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

function offerProject(run: ChatCommandRun, screen: ChatScreen, location: ChatLocation): void {
  const { transcript } = screen;
  const folder = withTilde(location.project!);
  const answer = (grant: boolean, outcome: string) => (): void =>
    void run
      .call('terminal.project', { ...location, grant })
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
        `May ${location.agent === 'main' ? 'I' : location.agent} read and change the files in ${folder}?`,
        notable,
      ),
    choices: [
      { label: 'Yes', pick: yes },
      { label: 'No', pick: no },
    ],
  });
}

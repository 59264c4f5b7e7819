import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { SessionInfo } from '../src/protocol.ts';
import { get, messageOf, post } from './api.ts';
import { List } from './panel.tsx';
import { onSubmit, Problem, Sheet } from './components.tsx';

const THEME = 'claw.1.theme';

export function applyTheme(theme = localStorage.getItem(THEME) ?? 'System'): string {
  localStorage.setItem(THEME, theme);
  return (document.documentElement.dataset.theme = theme);
}

export function Secrets(): JSX.Element {
  const [{ done, problem }, setOutcome] = useState<{ done?: string; problem?: string }>({});
  function store({ name, value }: Record<string, string>, form: HTMLFormElement): void {
    post<{ overridden: boolean }>('secret', { name, value }).then(
      ({ overridden }) => {
        form.reset();
        const next = overridden
          ? "The gateway's environment has another value, and that one is used."
          : 'Send /restart if a running channel uses it.';
        setOutcome({ done: `Stored ${name}. ${next}` });
      },
      (error: unknown) => setOutcome({ problem: messageOf(error) }),
    );
  }
  return (
    <Sheet title="Secrets">
      <p class="lead">
        A key entered here goes straight to <code>secrets.env</code>. The model and the history never see it,
        and this page cannot read it back.
      </p>
      <form class="card fields" onSubmit={onSubmit(store)}>
        <label>
          Name
          <input name="name" required placeholder="OPENAI_API_KEY" autocomplete="off" spellcheck={false} />
        </label>
        <label>
          Value
          <input name="value" type="password" required autocomplete="off" />
        </label>
        <button class="primary">Store</button>
      </form>
      <p role="status">{done}</p>
      <Problem text={problem} />
    </Sheet>
  );
}

export function Settings(): JSX.Element {
  const [theme, setTheme] = useState(() => applyTheme());
  const [sessions, setSessions] = useState<SessionInfo[]>([]);
  const [problem, setProblem] = useState<string>();
  const refresh = (after?: Promise<unknown>): void =>
    void Promise.resolve(after)
      .then(() => get<SessionInfo[]>('sessions'))
      .then(setSessions, (error: unknown) => setProblem(messageOf(error)));
  useEffect(() => refresh(), []);

  const rows = sessions.map(({ id, browser, createdAt, current }) => ({
    title: current ? 'This browser' : 'Another browser',
    facts: [browser],
    at: createdAt,
    actions: [{ id, label: 'Sign out' }],
  }));
  return (
    <Sheet title="Settings">
      <h2>Theme</h2>
      <div class="actions">
        {['System', 'Light', 'Dark'].map((name) => (
          <button key={name} aria-pressed={name === theme} onClick={() => setTheme(applyTheme(name))}>
            {name}
          </button>
        ))}
      </div>
      <h2>Signed in</h2>
      <Problem text={problem} />
      <List rows={rows} act={(action) => 'id' in action && refresh(post('sign-out', { id: action.id }))} />
    </Sheet>
  );
}

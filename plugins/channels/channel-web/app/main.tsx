import { type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { AppInfo } from '../src/protocol.ts';
import { get, messageOf, redeemLink, session } from './api.ts';
import { Chat } from './chat.tsx';
import { Panel } from './panel.tsx';
import { Problem } from './components.tsx';
import { applyTheme, Secrets, Settings } from './settings.tsx';

function App({ agents, panels }: AppInfo): JSX.Element {
  const [agent, setAgent] = useState('main');
  const [waiting, setWaiting] = useState(0);
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);

  const pages = [
    { href: '#chat', title: 'Chat', view: undefined },
    ...panels.map((panel) => ({
      href: `#panel/${encodeURIComponent(panel.name)}`,
      title: panel.title,
      view: <Panel key={`${agent} ${panel.name}`} panel={panel} agent={agent} />,
    })),
    { href: '#secrets', title: 'Secrets', view: <Secrets /> },
    { href: '#settings', title: 'Settings', view: <Settings /> },
  ];
  const page = pages.find(({ href }) => href === hash) ?? pages[0]!;
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ''}${page.title} · claw`;
  }, [page.href, waiting]);
  useEffect(() => {
    document.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [page.href]);

  return (
    <div class="app">
      <header>
        <span class="brand">
          <img src="/web/icon.svg" alt="" />
          <span>claw</span>
        </span>
        {agents.length > 1 && (
          <select aria-label="Agent" value={agent} onChange={(event) => setAgent(event.currentTarget.value)}>
            {agents.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <nav>
          {pages.map(({ href, title }) => (
            <a key={href} href={href} aria-current={href === page.href ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
      </header>
      <Chat key={agent} agent={agent} shown={!page.view} onQuestions={setWaiting} />
      {page.view}
    </div>
  );
}

function SignedOut({ problem }: { problem?: string }): JSX.Element {
  return (
    <main class="hello">
      <img src="/web/icon.svg" alt="" />
      <h1>Sign in with a link</h1>
      <p>
        Run <code>claw web</code> where claw is installed, or send <code>/web</code> in your private chat.
      </p>
      <Problem text={problem} />
    </main>
  );
}

/** A link that is used up does no harm to a browser that is signed in already. */
async function enter(): Promise<void> {
  const problem = await redeemLink().then(() => undefined, messageOf);
  const view = await get<AppInfo>('welcome').then(
    (welcome) => <App {...welcome} />,
    (error: unknown) => <SignedOut problem={problem ?? messageOf(error)} />,
  );
  render(view, document.body);
}

applyTheme();
session.addEventListener('ended', () => render(<SignedOut />, document.body));
addEventListener('hashchange', () => location.hash.startsWith('#link=') && void enter());
void enter();

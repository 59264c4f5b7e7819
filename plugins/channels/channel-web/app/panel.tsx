import type { PanelAction, PanelBlock, PanelRow } from '@claw/core';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { AppInfo } from '../src/protocol.ts';
import { messageOf, post } from './api.ts';
import { Chart } from './chart.tsx';
import { Markdown } from './markdown.tsx';
import { onSubmit, Problem, Sheet, Time } from './components.tsx';

type Act = (action: PanelAction) => void;

export function Panel({
  panel: { name, title, search },
  agent,
}: {
  panel: AppInfo['panels'][number];
  agent: string;
}): JSX.Element {
  const [asked, ask] = useState<{ query: string; action?: string; operation?: string }>({ query: '' });
  const [answer, setAnswer] = useState<{ to?: object; blocks?: PanelBlock[]; problem?: string }>({});
  useEffect(() => {
    let current = true;
    const load = (pressed?: object): Promise<PanelBlock[]> =>
      post('panel', { name, agent, query: asked.query, ...pressed });
    void load(asked)
      .then(
        (blocks) => ({ blocks }),
        // After a press that failed, the reason stands above the panel as it is now.
        async (error: unknown) => ({
          problem: messageOf(error),
          blocks: (asked.action ?? asked.operation) ? await load().catch(() => undefined) : undefined,
        }),
      )
      .then((result) => current && setAnswer({ ...result, to: asked }));
    return () => void (current = false);
  }, [asked]);

  function press(button: PanelAction): void {
    const { query } = asked;
    ask('id' in button ? { query, action: button.id } : { query, operation: JSON.stringify(button) });
  }

  return (
    <Sheet title={title}>
      {search && (
        <form class="line" role="search" onSubmit={onSubmit(({ query = '' }) => ask({ query }))}>
          <input name="query" type="search" aria-label={search} placeholder={search} maxLength={200} />
          <button>Search</button>
        </form>
      )}
      <Problem text={answer.problem} />
      <div aria-busy={answer.to !== asked}>
        {!answer.to && <p class="empty">Loading…</p>}
        {answer.blocks?.map((block, index) => (
          <section key={index}>
            {block.title && <h2>{block.title}</h2>}
            <Block block={block} act={press} />
          </section>
        ))}
      </div>
    </Sheet>
  );
}

function Block({ block, act }: { block: PanelBlock; act: Act }): JSX.Element {
  switch (block.type) {
    case 'markdown':
      return (
        <div class="card">
          <Markdown text={block.text} />
        </div>
      );
    case 'chart':
      return <Chart series={block.series} bars={block.bars} />;
    case 'figures':
      return (
        <dl class="figures">
          {block.figures.map(({ label, value }) => (
            <div key={label} class="card">
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      );
    case 'list':
      return block.rows.length > 0 ? (
        <List rows={block.rows} act={act} />
      ) : (
        <div class="empty">
          <Markdown text={block.empty} />
        </div>
      );
  }
}

export function List({ rows, act }: { rows: PanelRow[]; act: Act }): JSX.Element {
  return (
    <ul class="list">
      {rows.map(({ title, text, facts = [], at, badge, actions = [] }, index) => (
        <li key={index}>
          <div>
            <b>{title}</b>
            {text && <p>{text}</p>}
            <small>
              {at !== undefined && <Time at={at} />}
              {facts.map((fact) => (
                <span key={fact}>{fact}</span>
              ))}
            </small>
          </div>
          {badge && <span class={`badge ${badge.tone ?? ''}`}>{badge.text}</span>}
          {actions.map((action, place) => (
            <button key={place} onClick={() => act(action)}>
              {action.label}
            </button>
          ))}
        </li>
      ))}
    </ul>
  );
}

// `/goal` and `claw goal` take the same words and give the same answers.
import { oneLine } from '@claw/core/lib';
import type { Requester, Goals } from './goals.ts';
import { NO_GOAL } from './machine.ts';
import type { Parts } from './parts.ts';
import { type Answer, CLEARED, describeHistory, showStatus } from './view.ts';

const REVISIONS_SHOWN = { text: 50, json: 10_000 };
const USAGE = 'The actions are status, history, create TEXT, pause [REASON], resume and clear.';

export function runCommand(parts: Parts, goals: Goals, requester: Requester, words: string): Answer {
  const [, first = '', rest = ''] = /^(\S*)\s*(.*)$/s.exec(words.trim())!;
  const action = first === '' || first === '--json' ? 'status' : first.toLowerCase();
  const json = [first, rest].includes('--json');
  if (rest && !json && !['create', 'pause'].includes(action)) throw new Error(USAGE);

  switch (action) {
    case 'status':
      return show(parts, requester, json);
    case 'history': {
      const revisions = parts.records.history(requester.agent, REVISIONS_SHOWN[json ? 'json' : 'text']);
      return { text: json ? JSON.stringify(revisions, undefined, 2) : describeHistory(revisions) };
    }
    case 'create':
      if (!rest) throw new Error('Say after `create` what is to be achieved.');
      goals.change(requester, { action, title: oneLine(rest.split('\n', 1)[0]!, 100), outcome: rest });
      break;
    case 'pause':
      goals.change(requester, { action, reason: rest || undefined });
      break;
    case 'resume':
      goals.resume(requester);
      break;
    case 'clear':
      goals.change(requester, { action });
      return { text: CLEARED };
    default:
      throw new Error(USAGE);
  }
  return { text: show(parts, requester, false).text };
}

function show(parts: Parts, { agent }: Requester, json: boolean): Answer {
  const binding = parts.records.current(agent);
  return binding ? showStatus(parts, binding, json) : { text: json ? 'null' : NO_GOAL };
}

import type { PanelBlock, PanelRequest } from '@claw/core';
import type { Parts } from './parts.ts';
import { showStatus } from './view.ts';

export function panel(parts: Parts, { conversation: { agent } }: PanelRequest): PanelBlock[] {
  const binding = parts.records.current(agent);
  if (!binding)
    return [
      { type: 'list', rows: [], empty: 'There is no goal. Set one in the chat with `/goal create TEXT`.' },
    ];
  return [{ type: 'markdown', text: showStatus(parts, binding).text.replace(/^Goal: /, '### ') }];
}

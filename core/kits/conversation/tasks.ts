import type { TurnInfo } from '../../contracts/index.ts';

/**
 * A task is a turn, the subagents that it starts and the turns that read their results. This is the id of its
 * first turn. A turn that also holds a new request begins a task of its own.
 */
export function taskOf({ id, inputs }: Pick<TurnInfo, 'id' | 'inputs'>): string {
  return (inputs.every(({ partOf }) => partOf) && inputs[0]?.partOf) || id;
}

import { hash } from 'node:crypto';
import { join } from 'node:path';
import type { Host } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { GoalFolder } from './goal-folder.ts';

export const TASK_STATUSES = ['pending', 'in_progress', 'blocked', 'completed', 'cancelled'] as const;
/** @limit The tasks of a goal. */
const MAX_TASKS = 500;
const ID = /^[A-Za-z0-9][\w-]{0,127}$/;

export interface Task {
  format: 1;
  id: string;
  title: string;
  description: string;
  status: (typeof TASK_STATUSES)[number];
  worker: string;
  depends_on: string[];
  summary: string;
  evidence: string[];
  version: number;
}

const TASK = {
  type: 'object',
  required: ['id', 'title'],
  properties: {
    format: { enum: [1], default: 1 },
    id: { type: 'string' },
    title: { type: 'string', minLength: 1 },
    description: { type: 'string', default: '' },
    status: { enum: TASK_STATUSES, default: 'pending' },
    worker: { type: 'string', default: 'main' },
    depends_on: {
      type: 'array',
      items: { type: 'string', pattern: ID.source },
      uniqueItems: true,
      default: [],
    },
    summary: { type: 'string', default: '' },
    evidence: { type: 'array', items: { type: 'string' }, default: [] },
    version: { type: 'integer', minimum: 1, default: 1 },
  },
};

/** The files in `tasks/`. They are the only record of a goal's tasks, so every call reads them afresh. */
export class Tasks {
  readonly #folder: GoalFolder;
  readonly #host: Host;

  constructor(folder: GoalFolder, host: Host) {
    this.#folder = folder;
    this.#host = host;
  }

  all(): Task[] {
    return this.#ids().flatMap((id) => this.#read(id) ?? []);
  }

  get(id: string): Task {
    const task = this.#read(id);
    if (!task) throw new Error(`The goal has no task "${id}".`);
    return task;
  }

  /** Changes the given fields of the task that is at `version`. Version 0 creates it. */
  save(id: string, version: number, fields: Partial<Task>): Task {
    const before = this.#read(id);
    if (version !== (before?.version ?? 0)) {
      throw new Error(
        before
          ? `Task ${id} is now at version ${before.version}. Read it, and decide again.`
          : `The goal has no task "${id}". Version 0 creates one.`,
      );
    }
    if (!before && this.#ids().length === MAX_TASKS)
      throw new Error(`A goal has at most ${MAX_TASKS} tasks.`);
    const given = Object.entries(fields).filter(([, value]) => value !== undefined);
    const task = this.#checked(id, { ...before, id, ...Object.fromEntries(given), version: version + 1 });
    this.#folder.write(`tasks/${id}.json`, `${JSON.stringify(task, undefined, 2)}\n`);
    return task;
  }

  /** Differs whenever a task does, or whatever keeps the tasks from being read. */
  fingerprint(): string {
    try {
      return hash('sha256', JSON.stringify(this.all()));
    } catch (error) {
      return hash('sha256', messageOf(error));
    }
  }

  #ids(): string[] {
    const names = this.#folder.list('tasks').filter((name) => /^[^.].*\.json$/.test(name));
    if (names.length > MAX_TASKS)
      throw new Error(`${this.#folder.path} has over ${MAX_TASKS} tasks. Remove some.`);
    return names.map((name) => name.slice(0, -'.json'.length)).toSorted();
  }

  #read(id: string): Task | undefined {
    if (!ID.test(id))
      throw new Error(
        `"${id}" cannot name a task. Use up to 128 letters, digits, _ and -, from a letter or digit.`,
      );
    const file = `tasks/${id}.json`;
    const text = this.#folder.read(file);
    try {
      return text === undefined ? undefined : this.#checked(id, JSON.parse(text));
    } catch (error) {
      const path = join(this.#folder.path, file);
      throw new Error(`${path} is corrupt. Repair or remove it. ${messageOf(error)}`, { cause: error });
    }
  }

  #checked(id: string, value: unknown): Task {
    const problems = this.#host.validate(TASK, value);
    if (problems.length > 0) throw new Error(`The task is not valid: ${problems.join('; ')}.`);
    const task = value as Task;
    if (task.id !== id) throw new Error("A task's id must be the name of its file.");
    if (task.depends_on.includes(id)) throw new Error('A task cannot depend on itself.');
    return task;
  }
}

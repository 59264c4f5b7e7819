import { CODE_TASKS } from './code.ts';
import { FILE_TASKS } from './files.ts';
import { JOB_TASKS } from './jobs.ts';
import { MEMORY_TASKS } from './memory.ts';
import { SKILL_TASKS } from './skills.ts';
import { WEB_TASKS } from './web.ts';

export const TASKS = [
  ...FILE_TASKS,
  ...MEMORY_TASKS,
  ...JOB_TASKS,
  ...WEB_TASKS,
  ...CODE_TASKS,
  ...SKILL_TASKS,
];

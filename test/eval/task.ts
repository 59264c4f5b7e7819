import type { ListedJob } from '../../plugins/automation/jobs/src/contract.ts';
import type { Reply } from '../fakes/openai.ts';
import type { FreshHome } from './fresh-home.ts';

/** Texts by path. A path starts in the workspace, or with `~/` in the owner's home folder. */
export type Files = Record<string, string>;

export interface SiteRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  body: string;
}

export interface Task {
  name: string;
  files?: Files;
  /** Answers for the task's own site, which is granted beforehand. Nothing means 404. */
  site?: (request: SiteRequest) => Response | undefined;
  /** Sets up what files cannot, before claw starts. */
  prepare?: (home: FreshHome) => Promise<unknown>;
  /** Each is sent once claw has finished with the one before. `$SITE` stands for the site's address. */
  messages: string[];
  /** Looks at what happened, and never at how the model put it. */
  judge: (outcome: Outcome) => boolean | Promise<boolean>;
  /** What a capable model would answer, call by call. */
  solution: (site: string) => Reply[];
}

export interface Outcome {
  home: FreshHome;
  /** The files at the end. */
  files: Files;
  /** The files as they stood after each message. */
  filesAfter: Files[];
  /** All that the agent said after the last message. */
  reply: string;
  /** The texts of the files that it sent after the last message. */
  attachments: string[];
  site: string;
  requests: SiteRequest[];
  subagents: number;
  /** The jobs that are not paused. */
  jobs: () => Promise<ListedJob[]>;
}

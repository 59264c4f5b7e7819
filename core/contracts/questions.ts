import type { Attachment } from './history.ts';
import type { Grant } from './policy.ts';

export interface Question {
  /** What is wanted, to follow "May I", such as "run this outside the sandbox". */
  action: string;
  /** The exact command, path or diff. It is shown as it is. */
  detail: string;
  /** Shown with the question, such as a screenshot. */
  files?: Attachment[];
  /** What "always" would grant. Without it, the answers are once and no. */
  always?: Grant;
  /** The asker keeps a yes, for as long as `action` says. The answers are then yes and no. */
  lasting?: boolean;
  /** Part of the call has run already, as when a running command wants a host. Otherwise ask before doing anything. */
  midway?: boolean;
  /**
   * Questions about one `subject` are one question: those that wait share an answer, and a yes holds for the
   * rest of the task, which is the turn, or of the topic, which is the conversation's context. The owner is told which.
   */
  covers?: { subject: string; until: 'task' | 'topic' };
}

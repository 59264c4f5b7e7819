// How commands that install or publish ask the user, and word a failure.
import { messageOf } from '@claw/core/lib';

/** Throws unless the user says yes. */
export async function confirm(message: string): Promise<void> {
  if (!process.stdin.isTTY) throw new Error('there is no terminal to confirm in. Add --yes');
  const prompts = await import('@clack/prompts');
  if ((await prompts.confirm({ message, initialValue: false })) !== true) throw new Error('you said no');
}

/** Words a failure of `work` as "SUBJECT was not VERB: reason". The format and the sources throw only the reason. */
export async function explainFailure<Result>(
  subject: string,
  verb: string,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw new Error(`${subject} was not ${verb}: ${messageOf(error)}`, { cause: error });
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { ListedJob } from '../../plugins/automation/jobs/src/contract.ts';
import { FreshHome } from './fresh-home.ts';
import type { ModelChoice } from './model-choice.ts';
import { Owner } from './owner.ts';
import { Records, type Usage } from './records.ts';
import { startSite } from './site.ts';
import type { Files, Task } from './task.ts';

const MAX_TASK_MINUTES = 15;
/** The owner would say yes to claw's own ceiling, so a model that goes in circles is stopped here. */
const MAX_MODEL_CALLS = 60;
const POLL_MS = 25;

export interface Result extends Usage {
  task: string;
  passed: boolean;
  approvals: number;
  questions: string[];
  reply: string;
  /** Why a turn failed, or why the task was given up. */
  problem?: string;
}

interface RunOptions {
  /** Hears the site's address before the first message is sent. */
  onReady?: (site: string) => void;
  signal?: AbortSignal;
}

/** Rejects only if the task could not be put to claw. Whatever the model does is a result. */
export async function runTask(task: Task, model: ModelChoice, options: RunOptions = {}): Promise<Result> {
  await using cleanUp = new AsyncDisposableStack();
  const site = cleanUp.adopt(await startSite(task.site), ({ close }) => close());
  const home = new FreshHome(model, { modelIdleSeconds: MAX_TASK_MINUTES * 60 });
  cleanUp.defer(() => home.remove());
  home.writeFiles(task.files ?? {});
  await task.prepare?.(home);
  if (task.site) await home.claw('grant', 'add', '--host', site.host);
  await home.startGateway();
  const owner = await Owner.signIn(/http\S+#link=\S+/.exec(await home.claw('web', '--print'))![0]);
  cleanUp.defer(() => owner.leave());
  const records = new Records(home.clawHome);
  cleanUp.defer(() => records.close());
  // A gateway that is told to end lets its turn run on, at the user's cost.
  cleanUp.defer(async () => {
    if (!records.isIdle()) await owner.say('/stop').catch(() => undefined);
  });
  options.onReady?.(site.url);

  const deadline = Date.now() + MAX_TASK_MINUTES * 60_000;
  async function waitOrGiveUp(): Promise<string | undefined> {
    while (!records.isIdle()) {
      owner.throwIfDisconnected();
      if (Date.now() > deadline) return `Given up after ${MAX_TASK_MINUTES} minutes.`;
      if (records.usage().modelCalls > MAX_MODEL_CALLS)
        return `Given up after ${MAX_MODEL_CALLS} model calls.`;
      await sleep(POLL_MS, undefined, { signal: options.signal });
    }
    return undefined;
  }

  const filesAfter: Files[] = [];
  let givenUp: string | undefined;
  for (const message of task.messages) {
    await owner.say(message.replaceAll('$SITE', site.url));
    givenUp = await waitOrGiveUp();
    if (!givenUp) await owner.keepWhatIsOffered();
    givenUp ??= await waitOrGiveUp();
    if (givenUp) break;
    filesAfter.push(home.readFiles());
  }

  const { reply, attachments, problem } = await owner.readAnswer();
  const passed =
    !givenUp &&
    (await task.judge({
      home,
      files: filesAfter.at(-1)!,
      filesAfter,
      reply,
      attachments,
      site: site.url,
      requests: site.requests,
      subagents: records.subagents(),
      jobs: () => activeJobsOf(home),
    }));
  const questions = [...owner.approved.values()];
  return {
    task: task.name,
    passed,
    ...records.usage(),
    approvals: questions.length,
    questions,
    reply,
    problem: givenUp ?? problem,
  };
}

async function activeJobsOf(home: FreshHome): Promise<ListedJob[]> {
  const jobs: ListedJob[] = JSON.parse(await home.claw('job', 'list', '--json'));
  return jobs.filter(({ paused }) => !paused);
}

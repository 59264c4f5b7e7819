import type { Context, Models } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { CallAdmission } from './admission.ts';
import { FallbackChain } from './chain.ts';
import { checkModels } from './check.ts';
import { Directory } from './directory.ts';
import { FormFinder } from './form-finder.ts';
import { ModelHealth } from './health.ts';
import { RejectedImages } from './images.ts';
import type manifest from './manifest.ts';
import { Patience } from './patience.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const directory = new Directory(ctx);
  const health = new ModelHealth(() => ctx.dataDir('cache'), ctx.log);
  const forms = new FormFinder(ctx.log);
  const walker = new FallbackChain({
    directory,
    forms,
    health,
    images: new RejectedImages(() => ctx.dataDir()),
    log: ctx.log,
    host,
    noticeMs: ctx.config.modelNoticeSeconds * 1000,
    idleMs: ctx.config.modelIdleSeconds * 1000,
  });
  const admission = new CallAdmission(ctx);
  const patience = new Patience(ctx, health);

  const models: Models = {
    chain(agent, preferred) {
      const { model, fallbacks } = forAgent(ctx.config, agent);
      const first = preferred ?? model;
      return [...new Set(first ? [first, ...fallbacks] : fallbacks)];
    },
    check: (model) => void directory.resolve(model),
    failing: (chain) => health.failingAmong(chain),
    list: () => directory.list(),
    tryOut: (...given) => directory.tryOut(...given),
    window: async (model) => Math.min(await directory.window(model), forms.largestWindow(model)),
    async embed(model, texts, signal) {
      const { client, id } = await directory.open(model);
      if (!client.embed) throw new Error(`The provider of ${model} has no embeddings.`);
      return client.embed(id, texts, signal);
    },
    transcribe: (model, audio, request) =>
      admission.run({ ...request, system: '', messages: [], tools: [] }, {}, async () => {
        const { client, id } = await directory.open(model);
        if (!client.transcribe) throw new Error(`The provider of ${model} cannot transcribe.`);
        return client.transcribe(id, audio, request.signal);
      }),
    complete: (chain, request, given = {}) =>
      patience.run(chain, request, given, (progress) =>
        admission.run(request, progress, async (meters) => {
          const answer = await walker.complete(chain, request, progress);
          for (const meter of meters) await meter.after(request, answer);
          return answer;
        }),
      ),
  };
  ctx.provide('models', models);
  ctx.add('checks', 'models', () => checkModels(models, host.agents(), directory, health, ctx.secrets));
}

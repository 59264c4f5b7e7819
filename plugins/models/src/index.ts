import type { Context, Meter, ModelRequest, Models } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { ChainWalker } from './chain.ts';
import { checkModels } from './check.ts';
import { Directory } from './directory.ts';
import { RejectedImages } from './images.ts';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const directory = new Directory(ctx);
  const walker = new ChainWalker({
    directory,
    images: new RejectedImages(() => ctx.dataDir()),
    log: ctx.log,
    host,
    noticeMs: ctx.config.modelNoticeSeconds * 1000,
    idleMs: ctx.config.modelIdleSeconds * 1000,
  });

  /** Returns the meters, once each has let the request pass. */
  async function passMeters(request: ModelRequest): Promise<Meter[]> {
    const meters = await Promise.all(ctx.list('meters').map(({ name }) => ctx.load('meters', name)));
    for (const meter of meters) meter.before(request);
    return meters;
  }

  const models: Models = {
    chain(agent, preferred) {
      const { model, fallbacks } = forAgent(ctx.config, agent);
      const first = preferred ?? model;
      return [...new Set(first ? [first, ...fallbacks] : fallbacks)];
    },
    check: (model) => void directory.resolve(model),
    window: (model) => directory.window(model),
    async embed(model, texts, signal) {
      const { client, id } = await directory.open(model);
      if (!client.embed) throw new Error(`The provider of ${model} has no embeddings.`);
      return client.embed(id, texts, signal);
    },
    async transcribe(model, audio, request) {
      await passMeters({ ...request, system: '', messages: [], tools: [] });
      const { client, id } = await directory.open(model);
      if (!client.transcribe) throw new Error(`The provider of ${model} cannot transcribe.`);
      return client.transcribe(id, audio, request.signal);
    },
    async complete(chain, request, progress = {}) {
      const meters = await passMeters(request);
      const answer = await walker.complete(chain, request, progress);
      for (const meter of meters) meter.after(request, answer);
      return answer;
    },
  };
  ctx.provide('models', models);
  ctx.add('checks', 'models', () => checkModels(models, host.agents(), directory, ctx.secrets));
}

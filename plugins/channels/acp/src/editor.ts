import { isAbsolute } from 'node:path';
import { agent, type AgentContext, type NewSessionRequest } from '@agentclientprotocol/sdk';
import type { CliRun, Host } from '@claw/core';
import { briefly } from '@claw/core/lib';
import { readPromptContent } from './content.ts';
import type { OpenedSession } from './protocol.ts';
import { EditorSession } from './session.ts';
import { toRequestError, initializeResponse, invalidParams, toMessageStream } from './wire.ts';

const SESSION_ID = /^acp-[\da-f-]{36}$/;
/** How long the turns of an editor that has gone may take to stop. */
const MAX_STOP_WAIT_MS = 5000;

/** `claw acp`. It ends when the editor closes its input. */
export async function serveEditor(run: CliRun<{ agent: string }>, host: Host): Promise<void> {
  const sessions = new Map<string, EditorSession>();

  async function open(
    id: string,
    { cwd, mcpServers }: NewSessionRequest,
    client: AgentContext,
  ): Promise<void> {
    if (!isAbsolute(cwd)) throw invalidParams('cwd must be an absolute path.');
    if (mcpServers.length > 0) run.warn("claw: The editor's MCP servers are not used.");
    const sessionOptions = { agent: run.options.agent, conversation: id, folder: cwd, attended: true };
    const { commands, earlier } = await run.call<OpenedSession>('acp.open', sessionOptions).catch(rethrow);
    const session = sessions.get(id) ?? new EditorSession(run, client, sessionOptions);
    sessions.set(id, session);
    for (const { said, reply } of earlier) {
      session.write(said, 'user_message_chunk');
      session.write(reply ?? '');
    }
    // An editor knows the session only once it has the response.
    setImmediate(() =>
      session.update({ sessionUpdate: 'available_commands_update', availableCommands: [...commands] }),
    );
  }

  const { closed } = agent({ name: 'claw' })
    .onRequest('initialize', () =>
      initializeResponse(host, {
        loadSession: true,
        promptCapabilities: { image: true, embeddedContext: true },
      }),
    )
    .onRequest('session/new', async ({ params, client }) => {
      const sessionId = `acp-${crypto.randomUUID()}`;
      await open(sessionId, params, client);
      return { sessionId };
    })
    .onRequest('session/load', async ({ params, client }) => {
      if (!SESSION_ID.test(params.sessionId)) throw invalidParams('That is not the id of a session of claw.');
      await open(params.sessionId, params, client);
      return {};
    })
    .onRequest('session/prompt', ({ params: { sessionId, prompt } }) => {
      const session = sessions.get(sessionId);
      if (!session) throw invalidParams('That session is not open. Call session/new or session/load first.');
      return session.prompt(readPromptContent(prompt)).catch(rethrow);
    })
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(toMessageStream(process.stdin, process.stdout));

  // Editors end an agent in either way, and a turn must not go on working for nobody.
  const signalled = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  await Promise.race([closed, signalled]);
  const stopped = Promise.allSettled(Array.from(sessions.values(), (session) => session.cancel()));
  await briefly(MAX_STOP_WAIT_MS, () => stopped);
}

function rethrow(error: unknown): never {
  throw toRequestError(error);
}

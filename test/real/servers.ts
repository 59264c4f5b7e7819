// How each real server is started, with the model on one thread.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { GGUF, GGUF_FOLDER, LITELLM, LLAMA_SERVER, MODEL, OLLAMA } from './places.ts';
import { type Server, startServer } from './server-process.ts';

/** Less than the model was trained for, so that a test can tell the two apart. */
export const WINDOW = 7936;
/** LiteLLM does not start without a key. The other servers ignore it. */
export const KEY: string = `sk-${randomBytes(32).toString('hex')}`;

export function startLlamaCpp(mode: 'single' | 'router' = 'single'): Promise<Server> {
  const model = mode === 'router' ? ['--models-dir', GGUF_FOLDER] : ['--model', GGUF, '--alias', MODEL];
  const template = ['--jinja', '--chat-template-file', join(import.meta.dirname, 'tools.jinja')];
  const limits = ['--ctx-size', `${WINDOW}`, '--parallel', '1', '--threads', '1', '--offline'];
  return startServer((port) => ({
    command: [LLAMA_SERVER, '--host', '127.0.0.1', '--port', `${port}`, ...model, ...template, ...limits],
    readyPath: '/health',
  }));
}

export function startBareOllama(): Promise<Server> {
  return startServer((port) => ({
    command: [OLLAMA, 'serve'],
    env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_CONTEXT_LENGTH: `${WINDOW}`, OLLAMA_NO_CLOUD: '1' },
    readyPath: '/api/version',
  }));
}

export async function startOllama(): Promise<Server> {
  const ollama = await startBareOllama();
  const template = readFileSync(join(import.meta.dirname, 'tools.gotmpl'), 'utf8');
  const file = join(ollama.folder, 'Modelfile');
  writeFileSync(
    file,
    `FROM ${GGUF}\nTEMPLATE """${template}"""\nPARAMETER stop <|im_end|>\nPARAMETER num_thread 1\n`,
  );
  try {
    await runOllama(ollama, 'create', MODEL, '--file', file);
  } catch (error) {
    await ollama.stop();
    throw error;
  }
  return ollama;
}

export async function runOllama({ origin, folder }: Server, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(OLLAMA, args, { env: { HOME: folder, OLLAMA_HOST: origin } });
  return stdout;
}

/** LiteLLM's proxy, with a llama.cpp of its own behind it. */
export async function startLiteLlm(): Promise<Server> {
  const behind = await startLlamaCpp();
  const entry = {
    model_name: MODEL,
    litellm_params: { model: `openai/${MODEL}`, api_base: `${behind.origin}/v1`, api_key: 'none' },
    model_info: { max_input_tokens: WINDOW },
  };
  const proxy = await startServer((port, folder) => {
    writeFileSync(
      join(folder, 'config.yaml'),
      JSON.stringify({ model_list: [entry], general_settings: { master_key: KEY } }),
    );
    return {
      command: [LITELLM, '--host', '127.0.0.1', '--port', `${port}`, '--config', 'config.yaml'],
      // Otherwise it fetches these from the internet as it starts.
      env: {
        LITELLM_LOCAL_MODEL_COST_MAP: 'True',
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: 'True',
        LITELLM_LOCAL_BLOG_POSTS: 'True',
      },
      readyPath: '/health/liveliness',
    };
  }).catch(async (error: unknown) => {
    await behind.stop();
    throw error;
  });
  return { ...proxy, stop: () => proxy.stop().then(() => behind.stop()) };
}

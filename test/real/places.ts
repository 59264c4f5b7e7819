import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Everything that is downloaded lies here, outside the repository, and is used again by later runs. */
export const DOWNLOADS: string = resolve(
  process.env.CLAW_REAL_DIR ?? join(homedir(), '.cache/claw-real-servers'),
);

export const LLAMA_SERVER: string = join(DOWNLOADS, 'llama/bin/llama-server');
export const OLLAMA: string = join(DOWNLOADS, 'ollama/bin/ollama');
export const LITELLM: string = join(DOWNLOADS, 'python/bin/litellm');

/** The name under which every server offers the model. */
export const MODEL = 'tiny';
export const GGUF_FOLDER: string = join(DOWNLOADS, 'gguf');
export const GGUF: string = join(GGUF_FOLDER, `${MODEL}.gguf`);

// Installs the servers and the model, leaving out each step whose result is there already.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DOWNLOADS, GGUF, GGUF_FOLDER, LITELLM, LLAMA_SERVER, MODEL, OLLAMA } from './places.ts';
import { runOllama, startBareOllama } from './servers.ts';

const WEIGHTS = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const WEIGHT_FILES = [
  'config.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'special_tokens_map.json',
  'model.safetensors',
];

export default async function install(): Promise<void> {
  mkdirSync(GGUF_FOLDER, { recursive: true });
  if (!existsSync(LLAMA_SERVER)) installFromCondaForge('llama', 'llama.cpp');
  if (!existsSync(OLLAMA)) installFromCondaForge('ollama', 'ollama');
  if (!existsSync(LITELLM)) {
    run('python3', '-m', 'venv', 'python');
    run('python/bin/pip', 'install', '--quiet', 'litellm[proxy]', 'huggingface_hub');
  }
  if (!existsSync(GGUF)) await makeGguf();
}

function installFromCondaForge(folder: string, name: string): void {
  const build = process.platform === 'linux' ? `${name}=*=cpu*` : name;
  run(
    'micromamba',
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    join(DOWNLOADS, folder),
    '--override-channels',
    '--channel',
    'conda-forge',
    build,
  );
}

/** The model's makers publish it as safetensors, which Ollama converts. */
async function makeGguf(): Promise<void> {
  const weights = join(DOWNLOADS, 'weights');
  run('python/bin/hf', 'download', WEIGHTS, ...WEIGHT_FILES, '--local-dir', weights);
  writeFileSync(join(weights, 'Modelfile'), 'FROM .\n');
  const ollama = await startBareOllama();
  try {
    await runOllama(ollama, 'create', MODEL, '--file', join(weights, 'Modelfile'));
    const converted = /^FROM (\/.+)$/m.exec(await runOllama(ollama, 'show', MODEL, '--modelfile'))![1]!;
    copyFileSync(converted, `${GGUF}.part`);
    renameSync(`${GGUF}.part`, GGUF);
  } finally {
    await ollama.stop();
  }
  rmSync(weights, { recursive: true });
}

function run(program: string, ...args: string[]): void {
  execFileSync(program, args, { cwd: DOWNLOADS, stdio: 'inherit' });
}

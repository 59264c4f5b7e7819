import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelInfo } from '@pydantic/genai-prices';
import ownPackage from '../package.json' with { type: 'json' };

export type Entry = Pick<ModelInfo, 'context_window' | 'prices'>;

export interface Wanted {
  address: string;
  /** Whose model it is, if the address does not tell. */
  service?: string;
  id: string;
}

/** Null stands for a model that the catalogue lacks. */
type Found = Record<string, Entry | null>;

const EDITION = ownPackage.devDependencies['@pydantic/genai-prices'];

/** Finds models in the catalogue. Reading it would slow every command, so what was found is kept in a small file. */
export class Entries {
  readonly #file: () => string;
  #found?: Found;

  constructor(cacheFolder: () => string) {
    this.#file = () => join(cacheFolder(), 'entries.json');
  }

  async find(wanted: Wanted): Promise<Entry | undefined> {
    const found = (this.#found ??= this.#read());
    // The query is left out, since it may hold a key.
    const key = [wanted.service, wanted.address.split('?')[0], wanted.id].join(' ');
    if (found[key] === undefined) {
      found[key] = await lookUp(wanted);
      this.#write(found);
    }
    return found[key] ?? undefined;
  }

  #read(): Found {
    try {
      const kept = JSON.parse(readFileSync(this.#file(), 'utf8')) as { edition: string; found: Found };
      return kept.edition === EDITION ? kept.found : {};
    } catch {
      return {};
    }
  }

  #write(found: Found): void {
    try {
      writeFileSync(this.#file(), JSON.stringify({ edition: EDITION, found }));
    } catch {
      // A full disk costs only the time to look again.
    }
  }
}

async function lookUp({ address, service, id }: Wanted): Promise<Entry | null> {
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  const providerId = findProvider({ providerApiUrl: address })?.id ?? service;
  const model = providerId && calcPrice({}, id, { providerId })?.model;
  return model ? { context_window: model.context_window, prices: model.prices } : null;
}

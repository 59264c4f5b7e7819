import { ChangeLog } from './changes.ts';
import { ContentStore } from './contents.ts';
import { UndoDatabase } from './database.ts';
import { FileInventory } from './inventory.ts';
import { Unlocker } from './unlocker.ts';

/** All that undo keeps. It is in the plugin's cache, which no command sees and no backup has. */
export interface UndoStorage {
  folder: string;
  database: UndoDatabase;
  contents: ContentStore;
  inventory: FileInventory;
  changes: ChangeLog;
  unlocker: Unlocker;
}

export function openStorage(folder: string): UndoStorage {
  const database = new UndoDatabase(folder);
  const unlocker = new Unlocker(database);
  return {
    folder,
    database,
    unlocker,
    contents: new ContentStore(database, folder),
    inventory: new FileInventory(database, unlocker),
    changes: new ChangeLog(database),
  };
}

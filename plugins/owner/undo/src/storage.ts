import { Changes } from './changes.ts';
import { Contents } from './contents.ts';
import { Database } from './database.ts';
import { Inventory } from './inventory.ts';
import { Locks } from './locks.ts';

/** All that undo keeps. It is in the plugin's cache, which no command sees and no backup has. */
export interface Storage {
  folder: string;
  database: Database;
  contents: Contents;
  inventory: Inventory;
  changes: Changes;
  locks: Locks;
}

export function openStorage(folder: string): Storage {
  const database = new Database(folder);
  const locks = new Locks(database);
  return {
    folder,
    database,
    locks,
    contents: new Contents(database, folder),
    inventory: new Inventory(database, locks),
    changes: new Changes(database),
  };
}

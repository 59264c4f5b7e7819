export const MIGRATIONS = [
  `-- role is owner, guest or group. A person's chat is known once they have written.
   CREATE TABLE chat_admitted (
     channel TEXT NOT NULL, id TEXT NOT NULL, role TEXT NOT NULL, name TEXT NOT NULL, chat TEXT,
     PRIMARY KEY (channel, id)
   ) STRICT;
   CREATE TABLE chat_codes (
     code TEXT PRIMARY KEY, channel TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, chat TEXT NOT NULL,
     until INTEGER NOT NULL, UNIQUE (channel, id)
   ) STRICT;
   CREATE TABLE chat_overheard (
     seq INTEGER PRIMARY KEY, conversation TEXT NOT NULL, id TEXT NOT NULL UNIQUE, line TEXT NOT NULL,
     told INTEGER NOT NULL DEFAULT 0
   ) STRICT;
   CREATE INDEX chat_overheard_in_order ON chat_overheard (conversation, seq);
   -- Small durable values: channels' cursors, moved chats and queue modes.
   CREATE TABLE chat_values (
     scope TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (scope, key)
   ) STRICT;`,
  `CREATE TABLE chat_topics (
     number INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, name TEXT, archived INTEGER NOT NULL DEFAULT 0,
     left_in TEXT, left_until INTEGER
   ) STRICT;
   -- The topic that one of the owner's chats, or a thread in it, is in.
   CREATE TABLE chat_places (
     agent TEXT NOT NULL, address TEXT NOT NULL, topic INTEGER NOT NULL, PRIMARY KEY (agent, address)
   ) STRICT;`,
];

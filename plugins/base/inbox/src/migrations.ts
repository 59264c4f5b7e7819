const NAME_CHARACTERS = 'abcdefghijklmnopqrstuvwxyz0123456789_-';

export const MIGRATIONS = [
  `CREATE TABLE inbox_inputs (
     seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, conversation TEXT NOT NULL, lane TEXT NOT NULL,
     engine TEXT NOT NULL, input TEXT NOT NULL, accepted_at INTEGER NOT NULL,
     status TEXT NOT NULL DEFAULT 'pending', turn TEXT, starts INTEGER NOT NULL DEFAULT 0, outcome TEXT
   ) STRICT;
   CREATE INDEX inbox_unfinished ON inbox_inputs (lane, seq) WHERE outcome IS NULL;
   CREATE INDEX inbox_by_conversation ON inbox_inputs (conversation, seq);`,
  `ALTER TABLE inbox_inputs ADD COLUMN untold INTEGER NOT NULL DEFAULT 0;
   CREATE INDEX inbox_untold ON inbox_inputs (seq) WHERE untold = 1;`,
  `-- A command's name is what follows its slash, up to the first character that no name has.
   UPDATE inbox_inputs SET input = json_set(input, '$.command', lower(substr(input ->> 'text', 2,
     length(input ->> 'text') - 1 - length(ltrim(lower(substr(input ->> 'text', 2)), '${NAME_CHARACTERS}')))))
     WHERE engine = 'command';
   UPDATE inbox_inputs SET input = json_set(input, '$.announced', json('true')) WHERE engine = 'announced';
   UPDATE inbox_inputs SET input = json_set(input, '$.untrusted', json('true')) WHERE engine = 'undo-note';
   -- The parent is told only the first line of a result that it did not wait for.
   UPDATE inbox_inputs SET input = json_set(input, '$.text',
     substr(input ->> 'text', 1, instr((input ->> 'text') || char(10), char(10)) - 1))
     WHERE engine = 'subagent-note' AND outcome IS NULL;
   ALTER TABLE inbox_inputs RENAME COLUMN engine TO kind;
   UPDATE inbox_inputs SET kind = CASE
     WHEN kind IN ('agent', 'pi') THEN 'message'
     WHEN kind IN ('announced', 'undo-note', 'subagent-note') THEN 'note'
     WHEN kind = 'command' THEN 'command'
     ELSE 'task' END;
   UPDATE inbox_inputs SET input = json_set(input, '$.runner', input ->> 'engine') WHERE kind = 'task';
   -- Each of these runners is an action of the runner \`job\`. A retry names the attempts that failed before it.
   UPDATE inbox_inputs AS task SET input = json_set(input, '$.runner', 'job', '$.data', json_object(
     'dueAt', accepted_at,
     'run', json_object(
       'action', iif(input ->> 'engine' IN ('isolated', 'main'), 'turn', input ->> 'engine'),
       'text', input ->> 'text', 'script', input -> 'data', 'tail', input -> '$.data.tail'),
     'earlier', json((SELECT json_group_array(id) FROM inbox_inputs
       WHERE task.input ->> 'retry' AND conversation = task.conversation AND seq < task.seq AND seq >= (
         SELECT max(seq) FROM inbox_inputs
         WHERE conversation = task.conversation AND seq < task.seq AND kind = 'task' AND input ->> 'retry' IS NOT 1)))))
     WHERE outcome IS NULL AND input ->> 'engine' IN ('reminder', 'isolated', 'main', 'script', 'watch');
   UPDATE inbox_inputs SET outcome = relative_paths(outcome), input = relative_paths(
     replace(json_set(json_remove(input, '$.engine'), '$.kind', kind), '"unheard":true', '"needsTranscript":true'));`,
];

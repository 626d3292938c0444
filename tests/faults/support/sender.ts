// Sends messages and lets a reply stream, for strace to watch. Each line on stdout marks a moment among its system calls.
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { openServices } from '../../../main/services/services.ts';

const [home, model] = process.argv.slice(2);
const { chats, database, presets, close } = openServices({ home });
const mark = (moment: string) => writeSync(1, `MARK ${moment}\n`);
const savedText = database
  .prepare(`SELECT coalesce(parts ->> '$[0].text', '') FROM messages WHERE status = 'streaming'`)
  .pluck();

const options = { systemPrompt: '', settings: { temperature: 0, loop_guard: false } };
// SQLite syncs a new log's header whatever it is told, so the message must not be the first write.
presets.create({ name: 'First' });
mark('send');
const chatId = chats.start('Go on', model, options);
mark('load');
while (!savedText.get()) await sleep(20);
mark('stream');
for (const saves = new Set(); saves.add(savedText.get()).size < 5;) await sleep(20);
mark('stop');
chats.stop(chatId);
mark('quit');
await close();

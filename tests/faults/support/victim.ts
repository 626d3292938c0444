// An app for tests to kill. It does one thing in a data folder, and prints as JSON lines what it has acknowledged.
import { enableCompileCache } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { textOf } from '../../../contract/parts.ts';

enableCompileCache();
const { openServices } = await import('../../../main/services/services.ts');

const [activity, home, subject] = process.argv.slice(2);
const tell = (fact: object) => process.stdout.write(`${JSON.stringify(fact)}\n`);

const ACTIVITIES = {
  /** One endless reply, and beside it one short turn after another. */
  async stream() {
    const { chats } = openServices({ home });
    const options = { systemPrompt: '', settings: { temperature: 0, loop_guard: false } };
    const last = (chatId: string) => chats.get(chatId).messages.at(-1);
    const endless = chats.start('Go on', subject, options);
    tell({ stored: chats.get(endless).messages[0], chatId: endless });
    const turns = chats.start('Turn 0', subject, { ...options, settings: { max_tokens: 8 } });
    tell({ stored: chats.get(turns).messages[0], chatId: turns });
    for (let turn = 1, length = 0; ; await sleep(25)) {
      const content = textOf(last(endless).parts);
      if (content !== '') tell({ begun: true, endless, shown: content.slice(length), at: performance.now() });
      length = content.length;
      if (last(turns).status === 'streaming') continue;
      tell({ stored: last(turns), chatId: turns });
      chats.send(turns, `Turn ${turn++}`, subject);
      tell({ stored: chats.get(turns).messages.at(-2), chatId: turns });
    }
  },

  async convert() {
    const { library } = openServices({ home });
    await library.resolve(subject, { onProgress: ({ total }) => total > 0 && tell({ begun: true }) });
  },

  async importChats() {
    const { sourcesAt } = await import('../../../main/workspace/exchange/sources.ts');
    const onProgress = ({ added }) => tell({ begun: true, added });
    onProgress(await openServices({ home }).chatFiles.import(await sourcesAt([subject]), { onProgress }));
  },

  migrate() {
    tell({ begun: true });
    openServices({ home });
  },
};

// It waits for its end, which also comes if the test itself dies.
process.stdin.on('end', () => process.exit()).resume();
await ACTIVITIES[activity]();
tell({ done: true });

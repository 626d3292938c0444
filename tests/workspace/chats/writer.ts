// An app for tests to kill: it writes one endless reply, and prints the chat's id.
import { openServices } from '../../../main/services/services.ts';

const [home, model = ''] = process.argv.slice(2);
const { chats } = openServices({ home });
console.log(
  chats.start('Go on', model, { systemPrompt: '', settings: { temperature: 0, loop_guard: false } }),
);

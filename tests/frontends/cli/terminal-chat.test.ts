import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { NODE_PATH, ROOT } from '../../../main/support/installation.ts';
import { temporaryHome } from '../../support/home.ts';
import { eventually, roomyModel } from '../../support/services.ts';
import { listeningModel } from './support.ts';

const onLinux = it.runIf(process.platform === 'linux');
const [CTRL_C, CTRL_D] = ['\x03', '\x04'];

/** `gesso run` on a real pseudo-terminal, which util-linux's `script` provides. */
async function openChat(model: string, flags: string, home = temporaryHome()) {
  const env = {
    GESSO_HOME: home,
    TERM: 'xterm',
    // Node draws no colour where CI is set.
    FORCE_COLOR: '1',
    NODE: NODE_PATH,
    MAIN: join(ROOT, 'main/frontends/cli/main.ts'),
    MODEL: model,
  };
  const command = `exec "$NODE" "$MAIN" run -m "$MODEL" --temperature 0 ${flags}`;
  const terminal = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], {
    env: { ...process.env, ...env },
  });
  onTestFinished(() => void terminal.kill());
  let screen = '';
  terminal.stdout.setEncoding('utf8').on('data', (text: string) => (screen += text));

  /** Types, and returns what has appeared since, once `done` accepts it. */
  const type = async (keys: string, done = (text: string) => text.includes('\x1b[0J> ')) => {
    screen = '';
    terminal.stdin.write(keys);
    await eventually(() => done(screen));
    return screen;
  };
  const leave = async (keys: string) => {
    terminal.stdin.write(keys);
    return (await once(terminal, 'exit'))[0];
  };
  await type('');
  return { type, leave };
}

onLinux('sends the history with each message, and a paste as one message (needs script)', async () => {
  const { home, model, heard } = await listeningModel();
  const chat = await openChat(model, '--max-tokens 6', home);
  const answered = (text: string) => /(show|two).*\r\n\r\n> $/s.test(stripVTControlCharacters(text));
  const first = await chat.type('\x1b[200~one\rtwo\x1b[201~\r', answered);
  await chat.type('show\r', answered);
  expect(heard()).toEqual([
    { role: 'user', content: 'one\ntwo' },
    { role: 'assistant', content: 'Hello from afar.' },
    { role: 'user', content: 'show' },
  ]);
  expect(first).toContain('Hello from afar.');
  expect(await chat.leave(CTRL_D)).toBe(0);
});

onLinux('sends an attached file with the first message alone (needs script)', async () => {
  const { home, model, heard } = await listeningModel();
  writeFileSync(join(home, 'a.txt'), 'Notes');
  const chat = await openChat(model, '--attach "$GESSO_HOME/a.txt"', home);
  const answered = (text: string) => /afar.*> $/s.test(stripVTControlCharacters(text));
  for (const message of ['one\r', 'two\r']) await chat.type(message, answered);
  expect(heard().map(({ content }) => content)).toEqual([
    '<file name="a.txt">\nNotes\n</file>\n\none',
    'Hello from afar.',
    'two',
  ]);
});

onLinux(
  'stops a reply on Ctrl-C and goes on, then leaves on Ctrl-C at an empty prompt (needs script)',
  async () => {
    const chat = await openChat(await roomyModel(), '--context-length 65536');
    for (const message of ['Go on\r', 'More\r']) {
      await chat.type(message, (text) => text.length > 500);
      expect(await chat.type(CTRL_C)).toContain('Stopped.');
    }
    expect(await chat.leave(CTRL_C)).toBe(0);
  },
);

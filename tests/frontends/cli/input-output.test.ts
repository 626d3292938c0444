import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { promisify } from 'node:util';
import iconv from 'iconv-lite';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { NODE_PATH, ROOT } from '../../../main/support/installation.ts';
import { pdf, written } from '../../workspace/attachments/pdf.ts';
import { gesso, temporaryHome } from '../../support/home.ts';
import { drawShape } from '../../support/pictures.ts';
import { randomModel } from '../../support/random-model.ts';
import { listeningModel } from './support.ts';

const MAIN = join(ROOT, 'main/frontends/cli/main.ts');

/** Its stdin stays open until the test ends it. */
function start(args: string[], home = temporaryHome(), shell = 'exec') {
  const child = spawn('sh', ['-c', `${shell} "$@"`, 'sh', NODE_PATH, MAIN, ...args], {
    env: { ...process.env, GESSO_HOME: home },
  });
  onTestFinished(() => void child.kill());
  child.stdin.on('error', () => undefined);
  child.stderr.setEncoding('utf8');
  return child;
}

describe.skipIf(process.platform === 'win32')('piped input (needs sh)', () => {
  it.each([
    [
      'text in any encoding',
      Buffer.from(iconv.encode('会议纪要：\r\n下周一开会。\r\n', 'gb18030')),
      '会议纪要：\n下周一开会。',
    ],
    ['a PDF', pdf([written('Minutes')]), 'Minutes'],
  ])('that is %s goes before the prompt', async (_, input, text) => {
    const { home, model, heard } = await listeningModel();
    const child = start(['run', '-m', model, 'Summarise'], home);
    child.stdin.end(input);
    await once(child, 'exit');
    expect(heard()).toEqual([{ role: 'user', content: `${text}\n\nSummarise` }]);
  });

  it('is waited for, and the wait is told', async () => {
    const { home, model, heard } = await listeningModel();
    const child = start(['run', '-m', model, 'Summarise'], home, 'cat |');
    expect(await once(child.stderr, 'data')).toEqual([
      expect.stringMatching(/Waiting for stdin.*--no-stdin/),
    ]);
    child.stdin.end('Late');
    await once(child, 'exit');
    expect(heard()).toEqual([{ role: 'user', content: 'Late\n\nSummarise' }]);
  });

  it('is given up, with a warning, when a program leaves it open and silent', async () => {
    const args = [MAIN, 'run', '-m', await randomModel('llama'), '--max-tokens', '2', 'Hi'];
    const env = { ...process.env, GESSO_HOME: temporaryHome() };
    const { stdout, stderr } = await promisify(execFile)(NODE_PATH, args, { env });
    expect(stdout).not.toBe('');
    expect(stderr).toContain('the prompt is sent alone');
  });

  it('is not waited for with --no-stdin', async () => {
    const { home, model, heard } = await listeningModel();
    const child = start(['run', '-m', model, '--no-stdin', 'Summarise'], home);
    expect(await readAll(child.stderr)).not.toContain('stdin');
    expect(heard()).toEqual([{ role: 'user', content: 'Summarise' }]);
  });

  it.each([[['canvas', 'Describe']], [['canvas', '--template', 'It shows [_].']]])(
    'that is an image is refused by %j',
    async (args) => {
      const child = start([...args, '-m', 'absent']);
      child.stdin.end(drawShape('circle', 'red'));
      expect(await readAll(child.stderr)).toContain('stdin cannot be used. It is an image');
    },
  );
});

it('reads a grammar that was saved as UTF-16', async () => {
  const path = join(temporaryHome(), 'reply.gbnf');
  writeFileSync(path, Buffer.from('\uFEFFroot ::= "yes"\r\n', 'utf16le'));
  const flags = ['--grammar', path, '--max-tokens', '3'];
  expect((await gesso(['run', '-m', await randomModel('llama'), ...flags, 'Hi'])).stdout).toBe('yes\n');
});

it('takes numbers in flags as people type them', async () => {
  const flags = ['--context-length', '4,096', '--temperature', '0,5', '--seed', '1 000', '--max-tokens', '1'];
  const { stdout } = await gesso(['run', '-m', await randomModel('llama'), ...flags, '--json', 'Hi']);
  expect(JSON.parse(stdout).settings).toMatchObject({ temperature: 0.5, seed: 1000 });
  expect(stdout).toMatch(/4,?096 tokens/);
  expect((await gesso(['run', '--temperature', '1,125', 'Hi'])).stderr).toContain(
    'temperature could be 1.125 or 1125',
  );
});

describe.runIf(process.platform === 'linux')('a terminal (needs script)', () => {
  const SEQUENCES = 'a\x1b]0;title\x07b\x9b2Jc\x08d';
  const SPELT = String.raw`a\u001b]0;title\u0007b\u009b2Jc\u0008d`;
  const home = temporaryHome();

  /** All that `gesso` writes to a real pseudo-terminal. */
  async function screenOf(...args: string[]) {
    const words = [NODE_PATH, MAIN, ...args];
    const variables = Object.fromEntries(words.map((word, index) => [`WORD${index}`, word]));
    const command = `${words.map((_, index) => `"$WORD${index}"`).join(' ')}; true`;
    const { stdout } = await promisify(execFile)('script', ['--quiet', '--command', command, '/dev/null'], {
      env: { ...process.env, ...variables, GESSO_HOME: home, NO_COLOR: '1' },
    });
    return stdout.replaceAll('\r\n', '\n');
  }

  beforeAll(async () => {
    const messages = [{ id: 'a', parentId: null, role: 'assistant', content: SEQUENCES }];
    writeFileSync(join(home, 'chat.json'), JSON.stringify({ gessoChat: 1, title: 'Odd', messages }));
    await gesso(['chat', 'import', join(home, 'chat.json')], { home });
  });

  const failing = () => randomModel('llama', { chatTemplate: `{{ raise_exception('${SEQUENCES}') }}` });

  it.each([
    ['a template’s error', async () => ['run', '-m', await failing(), 'Hi']],
    ['a file’s name', () => ['preset', 'import', SEQUENCES]],
    ['a flag', () => ['run', '--threads', SEQUENCES]],
    ['an export as Markdown', () => ['chat', 'export', 'Odd']],
  ])('gets no control character from %s', async (_, args) => {
    const screen = await screenOf(...(await args()));
    expect(screen).toContain(SPELT.slice(0, 20));
    expect(screen).not.toMatch(/[^\P{Cc}\n]/u);
  });

  it('gets JSON that says the same as it does in a pipe, where text stays exact', async () => {
    const screen = await screenOf('chat', 'export', 'Odd', '--format', 'json');
    expect(screen).not.toMatch(/[^\P{Cc}\n]/u);
    expect(JSON.parse(screen).messages[0].content).toBe(SEQUENCES);
    expect((await gesso(['chat', 'export', 'Odd'], { home })).stdout).toContain(SEQUENCES);
  });
});

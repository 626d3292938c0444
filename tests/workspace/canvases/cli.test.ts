import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify, stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { expect, it } from 'vitest';
import type { Cell } from '../../../contract/canvas.ts';
import { canvasLines } from '../../../main/frontends/cli/live-canvas.ts';
import { NODE_PATH, ROOT } from '../../../main/support/installation.ts';
import { SORTER_MODEL } from '../../support/diffusion-gemma.ts';
import { TELLER_MODEL } from '../../support/diffusion-models.ts';
import { gesso, temporaryHome } from '../../support/home.ts';
import { randomModel } from '../../support/random-model.ts';
import { realMaskedLm } from '../../support/real-model.ts';

it('prints one JSON object, and then plain text with the library’s one diffusion model', async () => {
  const home = temporaryHome();
  const flags = ['--json', '--seed', '3', '--entropy-bound', '0.2'];
  const { stdout } = await gesso(['canvas', '-m', SORTER_MODEL, ...flags, 'sort 5 3 9'], { home });
  const json = JSON.parse(stdout);
  expect(json).toMatchObject({
    text: '3 5 9',
    tokens: { length: 3 },
    finish_reason: 'stop',
    usage: { completion_tokens: 3 },
    settings: { seed: 3, entropy_bound: 0.2, steps: 48 },
  });
  expect(json.steps).toBeLessThan(48);
  expect(await gesso(['canvas', '--seed', '3'], { home, input: 'sort 7 1\n' })).toMatchObject({
    code: 0,
    stdout: '1 7\n',
  });
});

it('fills a template with real BERT', async () => {
  const args = ['canvas', '-m', (await realMaskedLm()).path, '--template', 'Paris is the [_] of France.'];
  expect(await gesso(args)).toMatchObject({ code: 0, stdout: 'Paris is the capital of France.\n' });
});

it('lets gesso run use a diffusion model, and refuses its flags for any other', async () => {
  const { stdout } = await gesso(['run', '-m', TELLER_MODEL, '--json', '--reveal', 'margin', 'sort 5 3 9']);
  expect(JSON.parse(stdout)).toMatchObject({ text: '3 5 9', settings: { reveal: 'margin' } });
  const refused = await gesso(['run', '-m', await randomModel('llama'), '--steps', '4', 'Hi']);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('no use for --steps') });
});

it.each([
  [['Hi'], 'The library has no diffusion model. Name one with -m hf:'],
  [['--threshold', 'high', 'Hi'], '--threshold must be a number from 0 to 1'],
  [['--template', 'No gap'], '--template has no gap'],
])('refuses %j in one line', async (args, message) => {
  const { code, stdout, stderr } = await gesso(['canvas', ...args]);
  expect({ code, stdout, lines: stderr.trim().split('\n') }).toEqual({
    code: 1,
    stdout: '',
    lines: [expect.stringContaining(message)],
  });
});

it.runIf(process.platform === 'linux')('redraws in a terminal, and leaves only the text', async () => {
  const env = {
    GESSO_HOME: temporaryHome(),
    TERM: 'xterm',
    NODE: NODE_PATH,
    MAIN: join(ROOT, 'main/frontends/cli/main.ts'),
    MODEL: TELLER_MODEL,
  };
  const command = 'exec "$NODE" "$MAIN" canvas -m "$MODEL" sort 5 3 9 2>/dev/null';
  const args = ['--quiet', '--return', '--command', command, '/dev/null'];
  const { stdout } = await promisify(execFile)('script', args, { env: { ...process.env, ...env } });
  const drawings = stdout.split('\x1b[J');
  expect(stripVTControlCharacters(drawings[0] ?? '')).toMatch(/░░░[^]*step 0 · 0 accepted/);
  const height = (drawings.at(-3) ?? '').split('\n').length - 1;
  expect(drawings.slice(-2)).toEqual([`\r\x1b[${height}A`, '3 5 9\r\n']);
});

it('gives a cell the same columns whatever it holds', () => {
  const widths = (state: Cell['state'], text: string) => {
    const cells = new Array<Cell>(9).fill({ state, text, confidence: 0.5 });
    return canvasLines(cells, 40).map((line) => stringWidth(line.text));
  };
  for (const text of [' a', ' incomprehensible', '漢字漢字漢字', '\n\n', '\x1b[2J', '👩‍🎨']) {
    expect(widths('draft', text)).toEqual(widths('masked', ''));
  }
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readPicture } from '../../../main/images/read-picture.ts';
import { gesso, temporaryHome } from '../../support/home.ts';
import { drawShape } from '../../support/pictures.ts';
import { randomModel } from '../../support/random-model.ts';
import { pdf, SCANNED, written } from '../../workspace/attachments/pdf.ts';
import { listeningModel } from './support.ts';

const folder = temporaryHome();
const PNG = drawShape('circle', 'red');
const text = (words: unknown) => ({ type: 'text', text: words });

function attach(name: string, content: string | Uint8Array) {
  writeFileSync(join(folder, name), content);
  return ['--attach', join(folder, name)];
}

async function sent(file: Uint8Array) {
  const { type, bytes } = await readPicture(file, 'picture');
  return {
    type: 'image_url',
    image_url: { url: `data:${type};base64,${Buffer.from(bytes).toString('base64')}` },
  };
}

it('sends the files in their order, then piped text, then the prompt', async () => {
  const { home, model, heard } = await listeningModel();
  const files = [
    ...attach('a b.txt', 'Notes'),
    ...attach('red', PNG),
    ...attach('c.pdf', pdf([written('Minutes')])),
  ];
  const { stdout } = await gesso(['run', '-m', model, ...files, '--json', 'Compare'], {
    home,
    input: 'Piped',
  });
  expect(JSON.parse(stdout).text).toBe('Hello from afar.');
  expect(heard()[0].content).toEqual([
    text('<file name="a b.txt">\nNotes\n</file>\n\n'),
    await sent(PNG),
    text('<file name="c.pdf">\nMinutes\n</file>\n\nPiped\n\nCompare'),
  ]);
});

it('sends a scanned PDF as its pages', async () => {
  const { home, model, heard } = await listeningModel();
  await gesso(['run', '-m', model, ...attach('scan.pdf', pdf([SCANNED, SCANNED])), 'Read'], { home });
  expect(heard()[0].content.map(({ type }) => type)).toEqual(['image_url', 'image_url', 'text']);
});

it('takes a piped image, which may stand alone', async () => {
  const { home, model, heard } = await listeningModel();
  await gesso(['run', '-m', model], { home, input: PNG });
  expect(heard()).toEqual([{ role: 'user', content: [await sent(PNG)] }]);
});

it.each([
  [() => ['--attach', join(folder, 'gone.png')], /gone\.png was not attached\. There is no such file/],
  [() => ['--attach', folder], /was not attached\. It is a folder/],
  [() => attach('cut.png', PNG.subarray(0, 200)), /cut\.png was not attached\. .*damaged/],
])('refuses a file before it looks for the model: %$', async (flags, cause) => {
  const { code, stderr } = await gesso(['run', '-m', 'absent', ...flags(), 'Hi']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
});

it('names the models that can see, in its refusal and in the list', async () => {
  const { home, model } = await listeningModel('sglang', {
    '/get_model_info': { has_image_understanding: true },
  });
  const { stderr } = await gesso(['run', '-m', await randomModel('llama'), ...attach('red', PNG), 'Hi'], {
    home,
  });
  expect(stderr).toMatch(new RegExp(`random-llama cannot see images\\. .* you can choose ${model}\\.\\n$`));
  const rows = (await gesso(['models'], { home })).stdout.split('\n');
  const sees = rows.slice(1, 3).map((row) => row.slice(rows[0].indexOf('SEES')).split(' ')[0]);
  expect(sees).toEqual(['-', 'images']);
});

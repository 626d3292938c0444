import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gesso, temporaryHome } from '../../../../support/home.ts';
import { randomModel } from '../../../../support/random-model.ts';

function fileOf(text: string) {
  const path = join(temporaryHome(), 'format');
  writeFileSync(path, text);
  return path;
}

const run = async (...flags: string[]) =>
  gesso(['run', '-m', await randomModel('llama'), '--temperature', '0', ...flags, 'Hi']);

test('--schema holds the reply to a file, and says on stderr what it cannot enforce', async () => {
  const schema = { items: { const: 7 }, minItems: 2, maxItems: 2, contains: true };
  const { stdout, stderr } = await run('--schema', fileOf(`\uFEFF${JSON.stringify(schema)}`));
  expect(JSON.parse(stdout)).toEqual([7, 7]);
  expect(stderr).toContain('contains at #');
});

test('--grammar names the place of a mistake', async () => {
  const { code, stderr } = await run('--grammar', fileOf('root ::= "a"\n  b'));
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /gesso: The grammar is not valid at line 2, column 3: there is no rule called b\.\n$/,
  );
});

test('a file that is not JSON is refused', async () => {
  const path = fileOf('{');
  expect(await run('--schema', path)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Cannot read the schema in ${path}`),
  });
});

test('--schema keeps the numbers and the order of keys in its file', async () => {
  const value = '{"2":1234567890123456789,"1":1.0}';
  const { stdout } = await run('--schema', fileOf(`{"const": ${value}}`));
  expect(stdout.replace(/\s/g, '')).toBe(value);
});

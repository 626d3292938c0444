import { expect, test } from 'vitest';
import { folderWith, GGUF } from '../../models/fixtures.ts';
import { environmentOf, inOllama } from '../../models/other-apps.ts';
import { gesso } from '../../support/home.ts';

test('`preset show -m` knows a model of another app’s that no command has listed yet', async () => {
  const user = folderWith();
  inOllama(user, 'library/tiny/1b', { model: GGUF, system: 'Be brief.' });
  const { stdout } = await gesso(['preset', 'show', '-m', 'tiny:1b'], { env: environmentOf(user) });
  expect(stdout).toMatch(/^systemPrompt +the model +"Be brief\."$/m);
});

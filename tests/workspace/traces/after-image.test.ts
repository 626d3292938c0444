import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { referenceTo } from '../../../contract/attachments.ts';
import { drawShape } from '../../support/pictures.ts';
import { seeingModelIn } from '../../support/random-projector.ts';
import { inspection } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'gesso-eye-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
const { ask, attachments, chats, inspect, model, traces } = await inspection(await seeingModelIn(folder));

test('an image costs what was shown, and the reply to it can be inspected, previewed and branched', async () => {
  const settings = { seed: 7, max_tokens: 6, repeat_penalty: 1.3, dry_multiplier: 0.8 };
  const options = { systemPrompt: '', settings };
  const [image] = await attachments.add('dot.png', drawShape('circle', 'red', { width: 96, height: 64 }));
  const attached = [referenceTo(image)];
  const cost = await attachments.cost(attached, model, options);
  const bare = await ask('?', settings);
  const reply = await inspect(chats.start('?', model, options, attached));
  const { prompt_tokens: tokens } = reply.message.usage;
  expect(cost.files[image.hash]).toEqual({ tokens: tokens - bare.message.usage.prompt_tokens, exact: true });
  expect((await chats.context(reply.chatId, model)).tokens).toBeGreaterThanOrEqual(tokens);

  // A change too small to matter makes the sampler take the step again, on a history with the picture's cells.
  const recorded = await traces.preview(reply.at(2), settings);
  const replayed = await traces.preview(reply.at(2), { ...settings, repeat_penalty: 1.300001 });
  expect([recorded.recorded, replayed.recorded]).toEqual([true, false]);
  expect(replayed.verdicts[0].chance).toBeCloseTo(recorded.verdicts[0].chance, 2);

  const other = reply.step(2).alternatives.find(({ token }) => token !== reply.result.tokens[2]);
  const branch = await reply.branch(2, other.token);
  expect(branch.request.pictures.map(({ hash }) => hash)).toEqual([image.hash]);
});

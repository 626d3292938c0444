import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { projectorBeside } from '../../../main/models/convert/plan.ts';
import { realVisionModel } from '../../support/real-model.ts';
import { digestGguf } from './support/gguf-digest.ts';
import { checkpoint, converted } from './support/scratch.ts';

const goldenOf = (name: string) =>
  JSON.parse(readFileSync(join(import.meta.dirname, 'golden', `${name}.json`), 'utf8'));

test("the real projector has the converter's tensors, byte for byte, and its metadata", async () => {
  const { projector } = goldenOf('smolvlm256m');
  const { files } = await realVisionModel();
  const ours = await digestGguf(files.projector ?? '');
  expect(ours.tensors).toEqual(projector.tensors);
  expect(ours.metadata).toMatchObject(projector.metadata);
}, 600_000);

test("a tiny projector in SmolVLM2's layout is the converter's, whatever the model is converted to", async () => {
  const { projector } = goldenOf('smolvlm');
  const ours = await digestGguf(projectorBeside(converted(checkpoint('smolvlm'), 'Q8_0')));
  expect(ours.tensors).toEqual(projector.tensors);
  expect(ours.metadata).toMatchObject(projector.metadata);
});

describe('a checkpoint is refused', () => {
  test('without the settings by which its images are prepared', () => {
    const folder = checkpoint('smolvlm');
    rmSync(join(folder, 'processor_config.json'));
    expect(() => converted(folder)).toThrow('preprocessor_config.json is missing');
  });

  test('without a tensor of its encoder', () => {
    const name = 'model.vision_model.post_layernorm.bias';
    expect(() => converted(checkpoint('smolvlm', {}, (tensors) => tensors.delete(name)))).toThrow(
      `lack ${name}`,
    );
  });

  test.each([
    [{ scale_factor: 3 }, /"scale_factor" .* does not divide/],
    [{ vision_config: { hidden_act: 'relu' } }, /"vision_config.hidden_act"/],
    [{ text_config: { model_type: 'granite' } }, /"text_config.model_type"/],
  ])('with %j, which llama.cpp would compute otherwise', (change, reason) => {
    const folder = checkpoint('smolvlm');
    const path = join(folder, 'config.json');
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...change }));
    expect(() => converted(folder)).toThrow(reason);
  });
});

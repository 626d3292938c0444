import { createHash } from 'node:crypto';
import { loadAddon } from '../../../../main/engine/process/addon/addon.ts';
import type { NativeDiffusionGemma } from '../../../../main/engine/process/addon/diffusion-gemma.ts';
import { denoiseCanvas, encodeAll } from './loop.ts';

const MOST_CANVASES = 3;

export function seededUniforms(seed: string, count: number) {
  const bytes = createHash('shake128', { outputLength: 4 * count })
    .update(seed)
    .digest();
  return Array.from({ length: count }, (_, index) => bytes.readUInt32LE(4 * index) / 2 ** 32);
}

/** Gemma's turn format over the vocabulary of the file at `path`, as the product's addon loads it. */
export function openChat(path: string) {
  const tokenizer = new (loadAddon().Tokenizer)(path);
  const { bytes, offsets, bos, endTokens } = tokenizer.tables();
  const piece = (token: number) => bytes.subarray(offsets[token], offsets[token + 1]);
  const spell = (tokens: number[]) => Buffer.concat(tokens.map(piece)).toString();
  const control = (text: string) => offsets.findIndex((_, token) => spell([token]) === text);
  const [start, end] = [control('<|turn>'), control('<turn|>')];
  const plain = (text: string) => [...tokenizer.tokenize(text)];

  function prompt(message: string) {
    return [bos, start, ...plain(`user\n${message}`), end, ...plain('\n'), start, ...plain('model\n')];
  }

  function reply(model: NativeDiffusionGemma, message: string, seed = '') {
    model.truncate(0);
    encodeAll(model, prompt(message));
    const tokens: number[] = [];
    const canvases = [];
    while (canvases.length < MOST_CANVASES && !tokens.some((token) => endTokens.includes(token))) {
      const random = (name: string) =>
        seededUniforms(`${seed} ${message} ${tokens.length} ${name}`, model.canvasLength);
      const steps = [
        ...denoiseCanvas(model, {
          ids: (step) => random(`ids ${step}`).map((uniform) => Math.floor(uniform * model.vocabularySize)),
          uniforms: (step) => random(`uniforms ${step}`),
        }),
      ];
      const finished = steps.at(-1)?.argmax ?? [];
      canvases.push(steps);
      tokens.push(...finished);
      encodeAll(model, finished);
    }
    const ending = tokens.findIndex((token) => endTokens.includes(token));
    /** `text` includes the end token. */
    return { text: spell(ending < 0 ? tokens : tokens.slice(0, ending + 1)), canvases };
  }
  return { prompt, reply };
}

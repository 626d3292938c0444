import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resolveSettings } from '../../../contract/settings.ts';
import { createSampler } from '../../../main/engine/process/addon/addon.ts';
import { NO_TOKEN } from '../../../main/engine/process/addon/llama.ts';
import { freeDrafters } from '../../../main/engine/process/decode/speculation/free/free-drafters.ts';
import { prepareSampler } from '../../../main/sampler/sampler.ts';
import { FULL } from '../../support/full.ts';
import { WIDTH } from '../../support/random-model-layouts.ts';
import { bytes, FREE_DRAFTS, openModel, promptOf, startBatcher } from '../support/batcher.ts';
import { isMedia, seeing, tileOf, type Tile } from './support.ts';

const GREEDY = { temperature: 0, max_tokens: 6 };
const ROLLBACK = 3;

describe.each([
  ['llama', {}],
  ['qwen35', { mrope: true }],
  ['gemma4', { bidirectional: true }],
] as const)('on %s', async (architecture, manner) => {
  const model = await openModel(architecture, architecture === 'qwen35' ? { rollback: ROLLBACK } : {});
  const twin = await openModel(architecture, { batchSize: 128 });
  const sight = { width: WIDTH, ...manner };
  // A causal picture may be larger than the batch, which holds 32.
  const rows = 'bidirectional' in manner ? 5 : 9;
  const tiles = [tileOf('cat', 6, rows, sight), tileOf('dog', 6, rows, sight), tileOf('dot', 2, 2, sight)];
  const [cat, dog, dot] = tiles;
  const start = (options = {}) => seeing(startBatcher(model, options), tiles);

  /** The greedy reply with no cache, batching or drafts: each part is one pass. */
  function plainReply(parts: (string | Tile)[]) {
    const { context, vocabulary } = twin;
    const sampler = createSampler(
      prepareSampler(resolveSettings(GREEDY), vocabulary).config,
      new Int32Array(),
    );
    context.truncate(0, 0);
    let position = 0;
    const read = (part: Int32Array | Tile) => {
      const run =
        'hash' in part
          ? { ...part, tokens: new Int32Array(part.cells).fill(NO_TOKEN), outputs: 0 }
          : { tokens: part, outputs: 1 };
      context.decode([{ sequence: 0, position, ...run }]);
      position += 'hash' in part ? part.positions : part.length;
    };
    for (const part of parts) read(typeof part === 'string' ? bytes(part) : part);
    return Array.from({ length: GREEDY.max_tokens }, () => {
      const [{ token }] = context.sample([sampler]);
      read(Int32Array.of(token));
      return token;
    });
  }

  test('a reply depends on its picture, and two pictures share only what comes before them', () => {
    const { ask } = start();
    const about = (tile: Tile) => ['Look at ', tile, '?'];
    const [first, second] = [cat, dog].map((tile) => ask({ prompt: about(tile), settings: GREEDY }));
    expect([first.tokens, second.tokens]).toEqual([plainReply(about(cat)), plainReply(about(dog))]);
    expect(first.tokens).not.toEqual(second.tokens);
    expect(second.reused).toBeLessThanOrEqual('Look at '.length);
  });

  test('a later turn neither wants a picture nor reads it, also after a restart', () => {
    const disk = (snapshot) => ({
      capBytes: 1 << 24,
      tell: (note) => note.type === 'wanted' && loop.batcher.restore(note.id, snapshot),
    });
    const turn = ['a'.repeat(260), cat, 'Who?'];
    const turnBoundary = promptOf(turn).tokens.length;
    const next = { prompt: [...turn, 'Sure?'], settings: GREEDY };
    let loop = start({ disk: disk(null) });
    loop.ask({ prompt: [...turn, '>'], turnBoundary, settings: GREEDY });
    const snapshot = loop.batcher.nextSnapshot(true);
    for (const restarts of [false, true]) {
      if (restarts) loop = start({ disk: disk(snapshot) });
      const { tokens, reused, events } = loop.ask(next);
      expect(reused).toBe(turnBoundary);
      expect(events.map(({ type }) => type)).not.toContain('media-wanted');
      expect(tokens).toEqual(plainReply(['a'.repeat(128), 'a'.repeat(128), 'aaaa', ...next.prompt.slice(1)]));
    }
  });

  test('other replies go on while a picture is encoded, and the loop then rests', () => {
    const loop = start();
    const waiting = [1, 2].map(() => loop.submit({ prompt: ['Look at ', cat, '?'], settings: GREEDY }));
    const other = loop.submit({ prompt: 'Hello', settings: GREEDY });
    loop.step(100);
    expect(loop.batcher.idle).toBe(true);
    expect(loop.replyTo(other).tokens).toEqual(plainReply(['Hello']));
    loop.finish();
    for (const id of waiting) expect(loop.replyTo(id).tokens).toEqual(plainReply(['Look at ', cat, '?']));
  });

  test('a request that was cancelled just after a picture leaves nothing of it to the next', () => {
    // A recurrent state that is wrong may yet give the right token.
    const logprobIn = ({ ask }) =>
      ask({ prompt: 'Look at ?', settings: { ...GREEDY, top_logprobs: 1 } }).events.find(({ draw }) => draw)
        .draw.logprobs.model.logprob;
    const expected = logprobIn(start());
    for (const [tile, steps] of [
      [cat, 2],
      [cat, 3],
      [dot, 2],
    ] as const) {
      const loop = start();
      const id = loop.submit({ prompt: ['Look at ', tile, 'and so on'], turnBoundary: 8, settings: GREEDY });
      for (let step = 0; step < steps; step++) {
        loop.supply();
        loop.step();
      }
      expect(loop.passes.flat().some(isMedia)).toBe(true);
      loop.batcher.cancel(id);
      expect(logprobIn(loop)).toBeCloseTo(expected, 4);
    }
  });

  test('a reply that fills the context goes on after the shorter prompt, whose picture has moved', () => {
    const shorter = ['Look at ', cat, '?'];
    const prompt = ['a'.repeat(model.limits.length - promptOf(shorter).tokens.length - 1), ...shorter];
    const shorterPrompt = { ...promptOf(shorter), turnBoundary: 0 };
    const { events, tokens } = start().ask({ prompt, shorterPrompt, settings: GREEDY });
    const wanted = events.filter(({ type }) => type === 'media-wanted');
    expect(wanted.map(({ span }) => span.start)).toEqual([prompt[0].length + 8, 8]);
    const carriedOn = plainReply([...shorter, String.fromCharCode(tokens[0])]);
    expect(tokens.slice(1)).toEqual(carriedOn.slice(0, -1));
  });

  test('whatever requests come, go and share steps, each gets its plain reply', () => {
    const part = fc.constantFrom<string | Tile>('ab', 'abababab', 'c', ...tiles);
    const request = fc.record({
      parts: fc.array(part, { maxLength: 4 }).map((parts) => ['>', ...parts, '?']),
      steps: fc.nat(8),
      isCancelled: fc.constantFrom(false, false, true),
      origin: fc.constantFrom('app', 'api'),
      reproducible: fc.constantFrom(false, false, false, true),
    });
    const property = fc.property(fc.array(request, { minLength: 2, maxLength: 6 }), (requests) => {
      const loop = start({ speculation: { drafters: freeDrafters(model.context), costs: FREE_DRAFTS } });
      const asked = requests.flatMap(({ parts, steps, isCancelled, origin, reproducible }) => {
        const id = loop.submit({ prompt: parts, origin, settings: { ...GREEDY, reproducible } });
        for (let step = 0; step < steps; step++) {
          loop.step();
          if (step % 2 === 0) loop.supply();
        }
        if (isCancelled) loop.batcher.cancel(id);
        return isCancelled ? [] : [{ id, parts }];
      });
      loop.finish();
      for (const { id, parts } of asked) expect(loop.replyTo(id).tokens).toEqual(plainReply(parts));
    });
    fc.assert(property, { seed: 17, numRuns: FULL ? 500 : 25 });
  });
});

import { describe, expect, test, vi } from 'vitest';
import { resolveSettings } from '../../../contract/settings.ts';
import { Sequence } from '../../../main/engine/process/decode/kv-cache/sequence.ts';
import { ModelDrafter } from '../../../main/engine/process/decode/speculation/models/model-drafter.ts';
import { commonPrefixLength } from '../../../main/engine/process/jobs/spans.ts';
import { prepareSampler } from '../../../main/sampler/sampler.ts';
import { bytes, FREE_DRAFTS } from '../support/batcher.ts';
import peer from './fixtures/peer.json' with { type: 'json' };
import { PAIRS } from './fixtures/task.ts';
import { asking, countsOf, openPair } from './support.ts';

const SEEDS = Array.from({ length: peer.problems }, (_, seed) => seed);
/** Without the end token. */
const answerOf = ({ tokens }) => Buffer.from(tokens.slice(0, -1)).toString();

describe.each(Object.entries(PAIRS))('%s', async (title, files) => {
  const pair = await openPair(files);
  const { vocabulary, name } = pair;
  const expected = peer.pairs[title];

  function expectLikePeer(replies) {
    const { drafted, accepted } = countsOf(replies, name);
    expect(replies.map(answerOf)).toEqual(SEEDS.map((seed) => asking(vocabulary, seed).answer));
    expect(Math.abs(accepted / expected.accepted - 1)).toBeLessThan(0.02);
    expect(Math.abs(drafted / expected.drafted - 1)).toBeLessThan(0.02);
  }

  test('gives the greedy tokens of a plain run, and has as many drafts accepted as llama-server', () => {
    const ask = (loop) => SEEDS.map((seed) => loop.ask(asking(vocabulary, seed).request));
    const plain = ask(pair.start());
    const replies = ask(pair.drafting(peer.draftLength));
    expect(replies.map(({ tokens }) => tokens)).toEqual(plain.map(({ tokens }) => tokens));
    expectLikePeer(replies);
  });

  test('drafts as well for requests that share their steps', () => {
    const { submit, finish, replyTo } = pair.drafting(peer.draftLength);
    const ids = SEEDS.map((seed) => submit(asking(vocabulary, seed).request));
    finish();
    const replies = ids.map(replyTo);
    const { drafted, accepted } = countsOf(replies, name);
    expect(replies.map(answerOf)).toEqual(SEEDS.map((seed) => asking(vocabulary, seed).answer));
    expect(accepted).toBeGreaterThan(0.85 * expected.accepted);
    expect(accepted / drafted).toBeGreaterThan((0.95 * expected.accepted) / expected.drafted);
  });

  test("draws with the model's own noise, so that a sampled reply is the plain one", () => {
    const settings = { temperature: 3, top_k: 3, top_p: 1, min_p: 0, max_tokens: 40 };
    const ask = (loop) =>
      [1, 2, 3].map((seed) =>
        loop.ask({ ...asking(vocabulary, 0).request, settings: { ...settings, seed } }),
      );
    const plain = ask(pair.start()).map(({ text }) => text);
    const replies = ask(pair.drafting(3));
    expect(new Set(plain).size).toBe(3);
    expect(replies.map(({ text }) => text)).toEqual(plain);
    expect(countsOf(replies, name).accepted).toBeGreaterThan(30);
  });
});

describe.each(['own head', 'eagle3', 'dflash'] as const)('the cache of %s', async (title) => {
  const { context, vocabulary, network: head, start } = await openPair(PAIRS[title]);
  const GIVEN = 30;
  const sequences = [0, 1, 2].map((id) => new Sequence(context, id, head));

  /** Runs the model over tokens, as the batcher does. */
  function run(sequence: Sequence, tokens: Int32Array) {
    const runs = [{ sequence: sequence.id, position: sequence.length, tokens, outputs: 0 }];
    context.decode(runs);
    head.follow(runs);
    sequence.append(tokens);
  }

  /** How many of three drafted tokens are right, after `carry` has moved all but the end of each prompt. */
  function rightAfter(carry: (from: Sequence, to: Sequence) => Sequence) {
    let right = 0;
    for (const seed of SEEDS) {
      start();
      for (const sequence of sequences) sequence.clear();
      const { request, answer } = asking(vocabulary, seed, GIVEN);
      const tokens = [...request.prompt];
      run(sequences[0], request.prompt.subarray(0, -2));
      const target = carry(sequences[0], sequences[1]);
      run(target, request.prompt.subarray(-2, -1));
      const sampler = prepareSampler(resolveSettings({ temperature: 0 }), vocabulary).config;
      const job = { sampler, prompt: { tokens: request.prompt, media: [] }, endTokens: [] };
      const text = { tokens, media: [], generated: 0 };
      const draft = new ModelDrafter(head).open({ job, text }).draft(text, 3, target);
      right += commonPrefixLength(draft, bytes(answer));
    }
    return right;
  }
  const viaDisk = (changes) => (from: Sequence, to: Sequence) => {
    const snapshot = from.snapshot(Infinity);
    from.clear();
    expect(to.load({ ...snapshot, ...changes })).toBe(true);
    return to;
  };
  const inPlace = rightAfter((from) => from);

  test('is shared along with a prefix', () => {
    expect(rightAfter((from, to) => (to.copy(from), to))).toBe(inPlace);
  });

  test("goes to the disk and comes back with its model's", () => {
    const [kept, lost] = [rightAfter(viaDisk({})), rightAfter(viaDisk({ draftState: undefined }))];
    expect(kept).toBe(inPlace);
    expect(lost).toBeLessThan(0.8 * inPlace);
  });
});

test.each(['own head', 'assistant', 'eagle3', 'dflash'] as const)(
  '%s drafts as well from copied logits',
  async (title) => {
    const countsWith = async (copyLogits: boolean) => {
      const { drafting, vocabulary, name, network } = await openPair(PAIRS[title], {}, { copyLogits });
      expect(network.context.copyReason !== null).toBe(copyLogits);
      return countsOf([drafting(3).ask(asking(vocabulary, 0).request)], name);
    };
    expect(await countsWith(true)).toEqual(await countsWith(false));
  },
);

test('a head that fails while it follows costs the reply nothing but its drafts', async () => {
  const { drafting, vocabulary, context } = await openPair(PAIRS['own head']);
  const { request, answer } = asking(vocabulary, 0);
  const states = () => {
    throw new Error('out of memory');
  };
  Object.defineProperty(context, 'states', { value: states });
  const reply = drafting(3).ask(request);
  expect(answerOf(reply)).toBe(answer);
  expect(reply.counts['speculation.mtp.failed']).toBe(1);
});

test("requests that only fit by sharing a prompt share it in a head's cache too", async () => {
  const { drafting } = await openPair(PAIRS['own head'], { parallel: 4, batchSize: 512 });
  const { submit, finish, replyTo } = drafting(3);
  const settings = { temperature: 0, max_tokens: 20 };
  const ids = [...'ABCD'].map((letter) =>
    submit({ prompt: `${'1234567890'.repeat(48)}${letter}12`, turnBoundary: 480, settings }),
  );
  finish();
  for (const { counts } of ids.map(replyTo)) {
    expect(Object.keys(counts)).toContain('speculation.mtp.guessed');
    expect(Object.keys(counts)).not.toContain('speculation.mtp.crowded-out');
  }
});

test('on a hybrid, no reply goes on making drafts that another keeps from being verified', async () => {
  const { start, drafters, network, vocabulary } = await openPair(PAIRS['own head']);
  const own = drafters.at(-1);
  const open = (request) =>
    Object.assign(own.open(request), {
      forecast: () => ({ chance: () => 1 - request.job.id, tokenMs: 0, most: 3 }),
    });
  const proposals = vi.spyOn(network, 'propose');
  const { submit, step } = start({ speculation: { drafters: [{ ...own, open }], costs: FREE_DRAFTS } });
  for (const seed of [0, 1]) submit(asking(vocabulary, seed).request);
  step(30);
  expect(proposals.mock.calls.length).toBeLessThan(4);
});

test('a draft model forgets an erased chat', async () => {
  const { drafting, network, vocabulary } = await openPair(PAIRS['draft model']);
  const { request } = asking(vocabulary, 0);
  const { ask, batcher } = drafting(3, {});
  ask({ ...request, owner: 'chat' });
  const unread = () =>
    network.backlog({ tokens: [...request.prompt], media: [] }, { id: 0, provenance: { owner: 'chat' } });
  expect(unread()).toBe(1);
  batcher.forget(['chat']);
  expect(unread()).toBe(request.prompt.length);
});

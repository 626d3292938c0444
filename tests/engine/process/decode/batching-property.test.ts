import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { resolveSettings } from '../../../../contract/settings.ts';
import { createSampler } from '../../../../main/engine/process/addon/addon.ts';
import { freeDrafters } from '../../../../main/engine/process/decode/speculation/free/free-drafters.ts';
import { parseGbnf } from '../../../../main/engine/process/formats/grammar/gbnf.ts';
import { networkOf } from '../../../../main/engine/process/formats/grammar/network.ts';
import { prepareSampler } from '../../../../main/sampler/sampler.ts';
import { FULL } from '../../../support/full.ts';
import { randomModel } from '../../../support/random-model.ts';
import { PAIRS } from '../../drafters/fixtures/task.ts';
import { inSinglePrecision, openPair } from '../../drafters/support.ts';
import {
  bytes,
  FREE_DRAFTS,
  onlyLetters,
  openModel,
  startBatcher,
  type Architecture,
  type Request,
} from '../../support/batcher.ts';

const RUNS = { seed: 6, endOnFailure: true, numRuns: FULL ? 100 : 12 };
const CLOSE = '</t>';
const OPENINGS = ['', 'You are terse. '.repeat(5), 'You are kind, and slow to judge. '.repeat(4)];

const plans = fc.record({
  opening: fc.constantFrom(...OPENINGS),
  question: fc.string({
    unit: fc.constantFrom('a', 'b', 'c', ' '),
    minLength: 1,
    maxLength: 60,
    size: 'max',
  }),
  origin: fc.constantFrom('app', 'api', 'api'),
  seed: fc.nat(1000),
  length: fc.integer({ min: 0, max: 48 }),
  letters: fc.constantFrom('abc', 'abcd', 'xyz', 'wxyz', '1245'),
  sampling: fc.constantFrom(
    {},
    {},
    { temperature: 0 },
    { mirostat: 2 },
    { repeat_penalty: 1.3 },
    { reproducible: true },
  ),
  phrases: fc.subarray(['AB', 'cca', 'xx', 'zyz', '44']),
  budget: fc.option(fc.nat(12), { freq: 2 }),
  constrained: fc.boolean(),
  endsAt: fc.subarray(['d']),
});
type Plan = fc.TypeOf<typeof plans>;

const scripts = fc.array(
  fc.record({ plan: plans, stepsAfter: fc.nat(12), cancels: fc.option(fc.nat(), { freq: 2 }) }),
  { minLength: 4, maxLength: 12 },
);

/** The grammar has a reply alternate between its first two letters and its last two. */
const alternatives = ({ letters }: Plan) => [`[${letters.slice(0, 2)}]`, `[${letters.slice(-2)}]`];

function constraintOf(plan: Plan, vocabulary) {
  const [first, second] = alternatives(plan);
  const grammar = parseGbnf(`root ::= ("${CLOSE}"? ${first} "${CLOSE}"? ${second})*`, vocabulary);
  return { ...networkOf(grammar), shownTokens: new Int32Array(), opening: new Uint8Array() };
}

function requestOf(plan: Plan, vocabulary): Request {
  const prompt = `${plan.opening}${plan.question}>`;
  const letters = onlyLetters(plan.letters, vocabulary.size);
  const thinking = {
    budget: plan.budget,
    open: '<t>',
    close: CLOSE,
    closeTokens: [...bytes(CLOSE)],
    opened: true,
  };
  return {
    prompt,
    turnBoundary: prompt.length - 1,
    origin: plan.origin,
    settings: { ...letters, ...plan.sampling, seed: plan.seed, max_tokens: plan.length },
    endTokens: [...bytes(plan.endsAt.join(''))],
    bans: plan.phrases.length > 0 ? { phrases: plan.phrases, markers: [] } : undefined,
    constraint: plan.constrained ? constraintOf(plan, vocabulary) : undefined,
    thinking: plan.budget === null ? undefined : thinking,
  };
}

/** Holds of a reply that was cut off anywhere, too. */
function expectObeys(text: string, plan: Plan) {
  const budget = plan.budget ?? Infinity;
  const closing = text.slice(budget, budget + CLOSE.length);
  expect(closing).toBe(CLOSE.slice(0, closing.length));
  for (const part of [text.slice(0, budget), text.slice(budget + CLOSE.length)]) {
    expect(part).toMatch(new RegExp(`^[${plan.letters}]*$`));
    for (const phrase of plan.phrases) expect(part).not.toContain(phrase.toLowerCase());
  }
  const [first, second] = alternatives(plan);
  if (plan.constrained)
    expect(text.replace(closing, '')).toMatch(new RegExp(`^(${first}${second})*${first}?$`));
  for (const end of plan.endsAt) expect(text.slice(0, -1)).not.toContain(end);
  expect(text.length).toBeLessThanOrEqual(plan.length);
}

/** Each gives a context of 256 cells, and a way to start its loop with every drafter that it has. */
const random = (architecture: Architecture) => async (sequences: number) => {
  const model = await openModel(architecture, { length: 256, sequences, rollback: 4 });
  return {
    ...model,
    drafters: () => freeDrafters(model.context),
    start: (more) => startBatcher(model, more),
  };
};
const paired = (files) => async (parallel: number) => {
  const exact = { preciseCache: true, batchSize: 32 };
  const { target, drafter } = await files();
  const options = { contextLength: 256, parallel, flashAttention: false };
  const pair = await openPair({ target: await inSinglePrecision(target), drafter }, options, exact);
  return { ...pair, drafters: () => [...freeDrafters(pair.context), pair.drafters.at(-1)] };
};
const hybrids = async () => ({
  target: await randomModel('qwen35moe'),
  drafter: await randomModel('qwen35'),
});

test.each([
  ['full attention', random('llama'), 'lookup'],
  ['a sliding window', random('gemma3'), 'lookup'],
  ['a hybrid model', random('lfm2'), 'lookup'],
  ['a recurrent model', random('mamba'), null],
  ['a hybrid model with an MTP head', paired(() => PAIRS['own head']), 'mtp'],
  ['a hybrid model with a hybrid draft model', paired(hybrids), 'draft'],
  ['a sliding window with an assistant', paired(() => PAIRS.assistant), 'assistant'],
  ['a model with EAGLE-3', paired(() => PAIRS.eagle3), 'eagle3'],
  ['a model with DFlash', paired(() => PAIRS.dflash), 'dflash'],
] as const)(
  'on %s, requests that join, leave and finish at random each keep to their own rules',
  async (_, open, drafter) => {
    const [crowded, alone] = [await open(3), await open(1)];
    const probe = createSampler(
      prepareSampler(resolveSettings({}), alone.vocabulary).config,
      new Int32Array(),
    );
    const seen = new Set<string>();

    await fc.assert(
      fc.property(scripts, (script) => {
        const { submit, step, finish, replyTo, batcher, log } = crowded.start({
          speculation: { drafters: crowded.drafters(), costs: FREE_DRAFTS },
          // Sampling throws unless the tap holds exactly one row for each sampler.
          onPass(runs) {
            crowded.context.sample(runs.flatMap(({ outputs }) => new Array(outputs).fill(probe)));
          },
        });
        const cancelled = new Set<number>();
        for (const { plan, stepsAfter, cancels } of script) {
          const newest = submit(requestOf(plan, alone.vocabulary));
          step(stepsAfter);
          if (cancels === null) continue;
          const id = cancels % (newest + 1);
          batcher.cancel(id);
          cancelled.add(id);
          const eventsSoFar = replyTo(id).events.length;
          step();
          expect(replyTo(id).events).toHaveLength(eventsSoFar);
        }
        finish();
        expect(log.filter(({ event }) => event.type === 'error')).toEqual([]);
        expect(batcher.occupancy).toEqual({ slots: 3, busy: 0, queued: 0 });

        for (const [id, { plan }] of script.entries()) {
          const { text, end, counts } = replyTo(id);
          const expected = alone.start({}).ask(requestOf(plan, alone.vocabulary));
          expectObeys(text, plan);
          if (cancelled.has(id)) expect(text).toBe(expected.text.slice(0, text.length));
          else expect({ text, end }).toEqual({ text: expected.text, end: expected.end });
          for (const kind of Object.keys(counts)) seen.add(kind);
        }
      }),
      RUNS,
    );

    const drafting = drafter ? `speculation.${drafter}.accepted` : 'speculation.off';
    const paths = [
      'batch.shared',
      'batch.queued',
      'batch.gave-way',
      'reply.backtracked',
      'reply.thinking-budget',
    ];
    expect([...seen]).toEqual(expect.arrayContaining([...paths, drafting]));
    expect([...seen]).not.toContainEqual(expect.stringMatching(/failed$/));
  },
);

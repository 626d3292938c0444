import { describe, expect, test } from 'vitest';
import { resolveSettings } from '../../../../contract/settings.ts';
import { freeDrafters } from '../../../../main/engine/process/decode/speculation/free/free-drafters.ts';
import {
  EarlierReplies,
  MOST_REMEMBERED,
} from '../../../../main/engine/process/decode/speculation/free/earlier-replies.ts';
import { SuffixIndex } from '../../../../main/engine/process/decode/speculation/free/suffix-index.ts';
import { Speculator } from '../../../../main/engine/process/decode/speculation/speculator.ts';
import { createConstraint } from '../../../../main/engine/process/formats/constraint.ts';
import { parseGbnf } from '../../../../main/engine/process/formats/grammar/gbnf.ts';
import { networkOf } from '../../../../main/engine/process/formats/grammar/network.ts';
import { SchemaCompiler } from '../../../../main/engine/process/formats/schema/compiler.ts';
import { SchemaDocument } from '../../../../main/engine/process/formats/schema/document.ts';
import { JSON_NOTATION } from '../../../../main/engine/process/formats/schema/notation.ts';
import { Vocabulary } from '../../../../main/engine/process/formats/vocabulary.ts';
import { MOST_PREDICTED, predictedTokens } from '../../../../main/engine/process/prepare/predictions.ts';
import { realModel } from '../../../support/real-model.ts';
import {
  bytes,
  fixedCosts,
  FREE_DRAFTS,
  onlyLetters,
  openModel,
  startBatcher,
} from '../../support/batcher.ts';

const model = await openModel('llama');
const real = new Vocabulary((await realModel()).path);

const specOf = (expression, shown: number[] = []) => ({
  ...networkOf(expression),
  shownTokens: Int32Array.from(shown),
  opening: new Uint8Array(0),
});
const grammar = (gbnf: string) => specOf(parseGbnf(gbnf, model.vocabulary));
function schema(root: object) {
  const document = new SchemaDocument(root, 'The schema');
  return specOf(new SchemaCompiler(document, { anyOrder: false }).value([document.root], JSON_NOTATION));
}
const record = (properties: object) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const drafting = (drafters = freeDrafters(model.context)) =>
  startBatcher(model, { speculation: { drafters, costs: FREE_DRAFTS } });

describe('under a grammar', () => {
  const constraint = grammar('root ::= ("{key: " [a-h]{1,3} ("; yes}" | "; no}"))+');

  test.each([0, 2])('drafts change no token, at temperature %d', (temperature) => {
    for (const seed of [1, 2, 3]) {
      const request = { prompt: 'Hi', constraint, settings: { temperature, seed, max_tokens: 80 } };
      const { text, counts } = drafting().ask(request);
      expect(text).toBe(startBatcher(model).ask(request).text);
      expect(counts['speculation.format.accepted']).toBeGreaterThan(15);
    }
  });

  test('one that takes longer to consult than a step is left alone, and that is reported', () => {
    const costs = { ...FREE_DRAFTS, estimate: () => ({ ...FREE_DRAFTS.estimate(), tokenMs: 1e-9 }) };
    const { ask } = startBatcher(model, { speculation: { drafters: freeDrafters(model.context), costs } });
    expect(ask({ prompt: 'Hi', constraint, settings: { max_tokens: 40 } }).counts).toEqual({
      'speculation.format.guessed': 1,
      'speculation.format.accepted': 1,
      'speculation.lookup.paused': 1,
    });
  });

  test('any drafter’s draft ends before the first token that is forbidden', () => {
    const session = { forecast: () => ({ chance: () => 1, tokenMs: 0 }), draft: () => bytes('keY: ab') };
    const { ask, passes } = drafting([{ name: 'blind', manner: 'blindly', open: () => session }]);
    const { text, counts } = ask({ prompt: 'Hi', constraint, settings: { max_tokens: 9 } });
    expect(text).toMatch(/^\{key: /);
    expect(passes.map(([run]) => Buffer.from([...run.tokens]).toString())[1]).toBe('{ke');
    expect(counts).toEqual({ 'speculation.blind.guessed': 2, 'speculation.blind.accepted': 2 });
  });
});

describe('with a real vocabulary', () => {
  /** Takes the drafters through a reply as if a model wrote it. Returns the text that no draft foresaw, and the waste. */
  function follow(
    reply: string | number[],
    { prompt = 'Go on.', predictions = [], constraint: spec = undefined },
  ) {
    const tokens = typeof reply === 'string' ? [...real.tokenize(reply)] : reply;
    const speller = { piece: (token) => real.piece(token), tokenize: (text) => real.tokenize(text) };
    const speculator = new Speculator({ drafters: freeDrafters(speller) }, model.limits, Infinity);
    const job = {
      prompt: { tokens: real.tokenize(prompt) },
      predictions: predictions.map((text) => real.tokenize(text)),
      constraint: spec,
      sampler: { settings: {} },
      endTokens: real.endTokens,
    };
    const constraint = spec && createConstraint(spec, real);
    const text = { tokens: [...job.prompt.tokens], generated: 0, constraint };
    const outcomes = [];
    const speculation = speculator.open({
      job,
      text,
      report: (each) => outcomes.push(each),
      reportOnce: () => undefined,
    });
    const drawn: string[] = [];
    let wasted = 0;
    while (text.generated < tokens.length) {
      const draft = (text.generated > 0 && speculation.draft(text, {}, fixedCosts(0.1).estimate(), 31)) || [];
      const wrong = [...draft, -1].findIndex((token, index) => token !== tokens[text.generated + index]);
      wasted += draft.length - wrong;
      const step = tokens.slice(text.generated, text.generated + wrong + 1);
      drawn.push(real.spell(step.slice(wrong)));
      for (const token of step) constraint?.push(token);
      text.tokens.push(...step);
      text.generated += step.length;
    }
    expect(outcomes).toEqual([]);
    return { drawn, wasted };
  }

  const item = record({ unit_price: { type: 'integer' }, größe: { type: 'integer' } });
  const order = schema(record({ customer_number: { type: 'integer' }, first_item: item, second_item: item }));
  const value = {
    customer_number: 7,
    first_item: { unit_price: 3, größe: 4 },
    second_item: { unit_price: 5, größe: 6 },
  };

  test.each([
    ['compact', JSON.stringify(value)],
    ['on one line', JSON.stringify(value).replaceAll(/[:,]/g, '$& ')],
    ['indented by two', JSON.stringify(value, null, 2)],
    ['indented by four', JSON.stringify(value, null, 4)],
  ])('the keys of JSON that is %s are drafted in the model’s own tokens', (_, json) => {
    const { drawn } = follow(json, { constraint: order });
    expect(drawn.join('')).not.toMatch(/number|item|price|ö/);
    expect(drawn.length).toBeLessThanOrEqual(16);
  });

  test('a control token that a format spells out is drafted as itself', () => {
    const start = real.controlTokens.get('<|im_start|>').token;
    const constraint = specOf(parseGbnf('root ::= [a-z] " to<|im_start|>tool now" [0-9]', real), [start]);
    const reply = [...real.tokenize('a to'), start, ...real.tokenize('tool now1')];
    expect(follow(reply, { constraint }).drawn).toEqual(['a', '1']);
  });

  const CODE = `def restock(shelf, orders):
    total = len(orders) * 2
    for order in orders:
        total += order.count
        shelf.add(order.name, order.count)
    print("The sum of it all is", total)
    if shelf.is_full() and total > 10:
        raise ValueError("There is no room for", total)
    return total`;

  test('a renaming is learnt from its first use', () => {
    const { drawn } = follow(CODE.replaceAll('total', 'grand_sum_owed'), { prompt: CODE });
    expect(drawn.filter((piece) => piece === 'sum')).toHaveLength(1);
    expect(drawn.length).toBeLessThan(20);
  });

  test.each([
    ['replaced word', CODE.replace('add', 'put')],
    ['new line', CODE.replace('    print', '    shelf.sort()\n    print')],
    ['lost line', CODE.replace('        shelf.add(order.name, order.count)\n', '')],
  ])('a passage is taken up again after a %s', (_, edited) => {
    const added = real.tokenize(edited).length - real.tokenize(CODE).length;
    const steps = (reply: string) => follow(reply, { prompt: CODE }).drawn.length;
    expect(steps(edited) - steps(CODE)).toBeLessThanOrEqual(Math.max(added, 0) + 4);
  });

  test('a prediction serves from the first step, whatever its line ends are', () => {
    expect(follow(CODE, { predictions: ['Something else.', CODE] }).drawn.length).toBeLessThan(8);
    expect(follow(CODE, { predictions: [CODE.replaceAll('\n', '\r\n')] }).drawn.length).toBeLessThan(25);
  });

  test('a passage is found far back in a long prompt', () => {
    const filler = Array.from({ length: 9500 }, (_, line) => `    total += order.size_${line}\n`).join('');
    expect(real.tokenize(filler).length).toBeGreaterThan(100_000);
    expect(follow(CODE, { prompt: CODE + filler }).drawn.length).toBeLessThan(15);
  });

  test('predictions are cut to a limit, which they share', () => {
    const request = {
      predictions: ['a b', '', '1'.repeat(MOST_PREDICTED), 'c'],
      settings: resolveSettings({}),
    };
    expect(predictedTokens(request, real).map(({ length }) => length)).toEqual([2, MOST_PREDICTED - 2]);
  });
});

describe('an earlier reply', () => {
  const request = {
    prompt: 'Hello',
    settings: { ...onlyLetters('abcdefghijklmnopqrstuvwxyz'), max_tokens: 60 },
  };
  const [chat, otherChat, api] = [{ owner: 'one' }, { owner: 'two' }, { origin: 'api' }];
  const drafts = ({ passes }, from: number) =>
    passes.slice(from).flatMap(([run]) => (run.outputs > 1 ? [[...run.tokens]] : []));
  /** The drafts that are made for the request, when it has the same reply as whatever came before. */
  function draftsFor(batcher, provenance) {
    const from = batcher.passes.length;
    const { counts } = batcher.ask({ ...request, ...provenance });
    return { accepted: counts['speculation.lookup.accepted'] ?? 0, drafts: drafts(batcher, from) };
  }
  const unaided = draftsFor(drafting(), chat);

  test.each([
    ['another chat', chat, otherChat],
    ['the API', api, api],
    ['an ephemeral request of its scope', api, { ...api, ephemeral: true }],
  ])('is drafted from for %s', (_, first, second) => {
    const batcher = drafting();
    draftsFor(batcher, first);
    expect(unaided.accepted).toBeLessThan(10);
    expect(draftsFor(batcher, second).accepted).toBeGreaterThan(40);
  });

  test.each([
    ['of a chat, in the API', chat, api],
    ['of the API, in a chat', api, chat],
    ['that was ephemeral', { ...api, ephemeral: true }, api],
    ['that nobody could erase', {}, chat],
  ])('%s, leaves no mark on any draft', (_, first, second) => {
    const batcher = drafting();
    draftsFor(batcher, first);
    expect(draftsFor(batcher, second)).toEqual(unaided);
  });

  test.each([
    ['has ended', 1000],
    ['is under way', 40],
  ])('goes with its chat, if it %s', (_, steps) => {
    const batcher = drafting();
    batcher.submit({ ...request, ...chat });
    batcher.step(steps);
    batcher.batcher.forget(['one']);
    batcher.finish();
    expect(draftsFor(batcher, otherChat).accepted).toBeLessThan(10);
    batcher.batcher.forget(['one']);
    expect(draftsFor(batcher, chat).accepted, 'the other chat is kept').toBeGreaterThan(40);
  });

  test('gives way to newer ones', () => {
    const replies = new EarlierReplies();
    const reply = (number: number) => Array.from({ length: 10_000 }, (_, index) => number * 10_000 + index);
    const holds = (number: number) => {
      const text = new SuffixIndex();
      text.append(reply(number).slice(0, 8));
      return [...replies.index.placesLike(text)].some((place) => replies.index.matchAt(place, text) === 8);
    };
    for (let number = 0; number < 30; number++) {
      replies.add(reply(number), undefined);
      expect(replies.index.length).toBeLessThanOrEqual(MOST_REMEMBERED);
    }
    expect([0, 10, 25, 29].map(holds)).toEqual([false, false, true, true]);
  });
});

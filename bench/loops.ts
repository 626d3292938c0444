import { globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import { Vocabulary } from '../main/engine/process/formats/vocabulary.ts';
import { ROOT } from '../main/support/installation.ts';
import { cpuLibrary } from '../tests/support/denoiser.ts';
import { llamaFixtures } from '../tests/support/llama-source.ts';
import { realModel } from '../tests/support/real-model.ts';
import { HELD_OUT, TUNING } from './loops/prompts.ts';
import { replay } from './loops/replay.ts';
import { ask, recorded, type Question, type Recorded } from './loops/replies.ts';
import { HELD_OUT_TEXTS, TEXTS } from './loops/texts.ts';
import { median, quantile } from './support/statistics.ts';
import { alone, type Row, type Suite } from './support/suite.ts';

const FILE_KINDS = { code: '{js,ts,py,c,cpp,h,css,html}', Markdown: 'md', JSON: 'json' };
const FILE_BYTES = { least: 4000, read: 12_000 };
/** A reply is in a loop if its last tokens, deflated with the rest as a dictionary, shrink to this share. */
const TAIL = { tokens: 512, share: 0.06 };
const CHANGED_EVERY = 64;

/** Half are asked at a low temperature, where loops vary more. */
const questionsOf = (texts: string[]): Question[] =>
  texts.map((text, index) => ({ text, temperature: index % 2 ? 0.3 : 0 }));

function tally<Item>(name: string, items: Item[], counts: (item: Item) => boolean, dispatch: string): Row {
  return alone(name, `of ${items.length}`, items.filter(counts).length, dispatch);
}

function writtenTexts(smol: Vocabulary): Row[] {
  const others = ['qwen35', 'gemma-4', 'llama-bpe'].map(
    (name) => [name, new Vocabulary(join(llamaFixtures(), `ggml-vocab-${name}.gguf`))] as const,
  );
  const vocabularies = [['smollm2', smol] as const, ...others];
  return Object.entries({ ...TEXTS, 'held-out texts': HELD_OUT_TEXTS }).map(([kind, texts]) => {
    const alarms = texts.flatMap(({ question, reply }) => {
      const alarmed = vocabularies.filter(([, each]) => replay(each, question, each.tokenize(reply)).alarm);
      return alarmed.length > 0 ? `${question} (${alarmed.map(([name]) => name).join(', ')})` : [];
    });
    const dispatch = `any of ${vocabularies.length} tokenisers`;
    return alone(`false alarms, ${kind}`, `of ${texts.length}`, alarms.length, dispatch, alarms.join('; '));
  });
}

/** The limits were chosen on the files whose path has an even checksum. These are the others. */
function realFiles(vocabulary: Vocabulary, most: number): Row[] {
  const cwd = join(ROOT, 'node_modules');
  return Object.entries(FILE_KINDS).flatMap(([kind, endings]) => {
    const files = globSync(`**/*.${endings}`, { cwd })
      .filter((path) => crc32(path) % 2 === 1)
      .sort((first, second) => crc32(first) - crc32(second))
      .values()
      .filter((path) => {
        const stats = statSync(join(cwd, path));
        return stats.isFile() && stats.size >= FILE_BYTES.least;
      })
      .take(most)
      .map((path) => {
        const text = readFileSync(join(cwd, path), 'utf8').slice(0, FILE_BYTES.read);
        return { path, tokens: vocabulary.tokenize(text) };
      })
      .toArray();
    const total = files.reduce((sum, { tokens }) => sum + tokens.length, 0);
    const started = process.threadCpuUsage();
    const alarms = files.filter(({ tokens }) => replay(vocabulary, '', tokens).alarm).map(({ path }) => path);
    const { user, system } = process.threadCpuUsage(started);
    const pauses = files.map(({ tokens }) => replay(vocabulary, '', tokens, false).longestPause);
    const size = `${total.toLocaleString('en-US')} tokens`;
    return [
      alone(`false alarms, real ${kind}`, `of ${files.length}`, alarms.length, size, alarms.join('; ')),
      alone(`cost, real ${kind}`, 'µs/token', (user + system) / total, 'processor time'),
      alone(
        `longest pause of a stream, real ${kind}`,
        'tokens',
        median(pauses),
        'median file',
        `${quantile(pauses, 0.95)} at the 95th percentile`,
      ),
    ];
  });
}

/** This owes nothing to the guard's own way of telling. */
function isLoop(vocabulary: Vocabulary, { tokens, ended }: Recorded): boolean {
  if (ended) return false;
  const tail = vocabulary.bytesOf(tokens.slice(-TAIL.tokens));
  const dictionary = vocabulary.bytesOf(tokens.slice(0, -TAIL.tokens));
  return deflateRawSync(tail, { dictionary, level: 9 }).length <= TAIL.share * tail.length;
}

function isExact({ tokens }: Recorded): boolean {
  const tail = tokens.slice(-TAIL.tokens);
  return tail.some((_, back) => tail.every((token, at) => token === tokens.at(at - TAIL.tokens - 1 - back)));
}

/** The reply with about one token in `CHANGED_EVERY` swapped for another of its own. */
function disturbed({ tokens }: Recorded): number[] {
  return tokens.map((token, index) => {
    const noise = crc32(String(index));
    return noise % CHANGED_EVERY === 0 ? (tokens[(noise >>> 8) % tokens.length] ?? token) : token;
  });
}

async function realLoops(vocabulary: Vocabulary, set: string, texts: string[]): Promise<Row[]> {
  const replies = (await recorded(questionsOf(texts))).map((reply) => ({
    ...reply,
    ...replay(vocabulary, reply.text, reply.tokens),
    loops: isLoop(vocabulary, reply),
  }));
  const loops = replies.filter((reply) => reply.loops);
  const groups = {
    'exact loops': loops.filter(isExact),
    'loops that vary': loops.filter((reply) => !isExact(reply)),
    'other replies that did not end': replies.filter(({ loops, ended }) => !loops && !ended),
    'replies that ended': replies.filter(({ ended }) => ended),
  };
  const dropped = loops.flatMap(({ alarm }) => (alarm ? alarm.at - alarm.place : []));
  return [
    ...Object.entries(groups).map(([name, group]) =>
      tally(`caught, ${name}`, group, ({ alarm }) => alarm !== undefined, set),
    ),
    tally(
      `caught, exact loops with 1 token in ${CHANGED_EVERY} changed`,
      groups['exact loops'],
      (reply) => replay(vocabulary, reply.text, disturbed(reply)).alarm !== undefined,
      `${set}, synthetic`,
    ),
    alone('length of a loop when it is caught', 'tokens', median(dropped), set, 'median'),
  ];
}

/** What becomes of the replies that looped, with the guard on. */
async function guarded(vocabulary: Vocabulary): Promise<Row[]> {
  const loops = (await recorded(questionsOf(HELD_OUT))).filter((reply) => isLoop(vocabulary, reply));
  const results = await ask(loops, true);
  const endings = results.map(({ looped, finishReason, dispatch }) => {
    if (looped) return 'stopped by the guard';
    if (finishReason !== 'stop') return 'ran to the limit';
    return dispatch.some(({ kind }) => kind === 'reply.loop.rewound')
      ? 'ended after a rewind'
      : 'ended unaided';
  });
  return [...new Set(endings)]
    .sort()
    .map((ending) => tally(`with the guard, ${ending}`, endings, (other) => other === ending, 'held out'));
}

const MEASURES: Record<string, (vocabulary: Vocabulary, quick: boolean) => Row[] | Promise<Row[]>> = {
  texts: writtenTexts,
  files: (vocabulary, quick) => realFiles(vocabulary, quick ? 100 : 1000),
  tuning: (vocabulary) => realLoops(vocabulary, 'tuning', TUNING),
  loops: (vocabulary) => realLoops(vocabulary, 'held out', HELD_OUT),
  guarded,
};

export const PARTS = Object.keys(MEASURES);

/** The loop guard's false alarms and catches. A quick run leaves out the parts that need the model's replies. */
export const suite: Suite = async ({ quick, parts = quick ? ['texts', 'files'] : PARTS }) => {
  await cpuLibrary();
  const vocabulary = new Vocabulary((await realModel()).path);
  const rows: Row[] = [];
  for (const part of parts) rows.push(...((await MEASURES[part]?.(vocabulary, quick)) ?? []));
  return rows;
};

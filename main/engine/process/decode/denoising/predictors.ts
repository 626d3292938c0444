/* eslint-disable require-yield -- a predictor pauses only where it needs a second pass */
import type { NativeMaskedLm } from '../../addon/masked-lm.ts';
import type { NativeMaskedContext } from '../../addon/llama.ts';
import type { Block } from '../../jobs/canvas-job.ts';
import type { Traits } from '../../jobs/setup.ts';
import type { Spans } from '../../jobs/spans.ts';
import type { Run } from './loop.ts';
import type { Predictor } from './masked.ts';
import type { Prefix } from './prefix.ts';

/** Fast-dLLM v2 reveals a block in parts of this length, from left to right. */
const SHIFTED_PART_LENGTH = 8;

type MaskedNetwork = Omit<NativeMaskedContext, 'copyReason'>;

function rowsOf(indices: number[], offset: number): Int32Array {
  return Int32Array.from(indices, (index) => index + offset);
}

/**
 * Every position sees every other, so an exact pass runs over everything. The prefix cache runs one such pass for
 * each block, and then pretends that the text before the block does not notice it change.
 */
export function fullAttention(
  { job, canvas }: Run,
  network: MaskedNetwork,
  { maskToken, shift }: Pick<Traits, 'maskToken' | 'shift'>,
): Predictor {
  const { template, settings } = job;
  const prompt = job.prompt.tokens;
  const offset = prompt.length - Number(shift);
  let cached = 0;
  return {
    *begin() {
      cached = 0;
    },
    *predict(block, masks) {
      const { tokens } = canvas.sequence(template.length, maskToken);
      const rows = rowsOf(masks, offset - cached);
      if (settings.guidance > 0) {
        network.forward(0, tokens.slice().fill(maskToken, 0, prompt.length), rows);
        network.keepUnconditional();
        yield null;
        network.forward(0, tokens, rows);
        network.guide(settings.guidance);
      } else {
        network.forward(cached, tokens.subarray(cached), rows);
        if (settings.prefix_cache) cached = offset + block.start;
      }
      return masks;
    },
    reduce: (request) => network.reduce(request),
  };
}

/** A block sees itself and the blocks before it, so what the cache holds of those is exact. */
export function blockCausal(
  { job, canvas }: Run,
  { network, prefix }: { network: MaskedNetwork; prefix: Prefix },
  { maskToken, shift }: Pick<Traits, 'maskToken' | 'shift'>,
): Predictor {
  const { length: origin } = job.prompt.tokens;
  const { block_length: length } = job.settings;
  /** With a shift, a block's first token is predicted by the last row of the pass that reads the block before. */
  const awaitsFirst = (block: Block): boolean => shift && canvas.open(block)[0] === block.start;
  const before = (block: Block): Spans<Int32Array> =>
    canvas.sequence(block.start - (awaitsFirst(block) ? length : 0));
  return {
    rewind: (first) => prefix.rewindFor(before(first), length),
    begin: (block) => prefix.prefill(before(block), length),
    *predict(block, masks, quota) {
      const position = origin + block.start;
      if (awaitsFirst(block)) {
        const previous = canvas.sequence(block.start).tokens.subarray(-length);
        network.forward(position - length, previous, Int32Array.of(length - 1));
        prefix.adopt(previous);
        return [block.start];
      }
      const partOf = (index = Infinity): number => Math.floor((index - block.start) / SHIFTED_PART_LENGTH);
      const indices = shift ? masks.filter((index) => partOf(index) <= partOf(masks[quota - 1])) : masks;
      const tokens = canvas.sequence(block.end, maskToken).tokens.subarray(position);
      network.forward(position, tokens, rowsOf(indices, -block.start - Number(shift)));
      return indices;
    },
    reduce: (request) => network.reduce(request),
  };
}

/** A masked language model keeps nothing between passes. */
export function encoder(
  { job, canvas }: Run,
  network: Pick<NativeMaskedLm, 'forward' | 'reduce'>,
  { maskToken, closing }: Pick<Traits, 'maskToken' | 'closing'>,
): Predictor {
  return {
    *predict(_, masks) {
      const tokens = Int32Array.from([...canvas.sequence(job.template.length, maskToken).tokens, ...closing]);
      network.forward(tokens, rowsOf(masks, job.prompt.tokens.length));
      return masks;
    },
    reduce: (request) => network.reduce(request),
  };
}

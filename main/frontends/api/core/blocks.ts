import { appendParts } from '../../../../contract/parts.ts';
import type { SpeltLogprobs } from '../../../inference/generation.ts';
import type { Finished, Piece, Replies } from './replies.ts';

/** A part of a reply, as far as it has been written. */
export interface Block {
  part: Piece;
  /** Its place among the parts. */
  index: number;
  logprobs: SpeltLogprobs[];
}

export type BlockEvent =
  | { type: 'open'; block: Block }
  /** For a call, `text` is more of its arguments. */
  | { type: 'grow'; block: Block; text: string; logprobs: SpeltLogprobs[] }
  /** `cut` says that the reply ran out of tokens in this block. */
  | { type: 'close'; block: Block; cut: boolean }
  | { type: 'done'; result: Finished };

export function textIn(part: Piece): string {
  return part.type === 'tool-call' ? part.arguments : part.text;
}

/** One reply as blocks that open, grow and close in turn, which is how Anthropic and OpenAI's responses tell it. */
export async function* inBlocks(reply: Replies): AsyncGenerator<BlockEvent, void> {
  let block: Block | undefined;
  for await (const event of reply) {
    if (event.type === 'done') {
      if (block) yield { type: 'close', block, cut: event.result.finishReason !== 'stop' };
      yield event;
      continue;
    }
    const { piece, logprobs } = event;
    const [grown = piece, next] = appendParts(block ? [block.part] : [], [piece]) as Piece[];
    if (!block || next) {
      if (block) yield { type: 'close', block, cut: false };
      const part = piece.type === 'tool-call' ? { ...piece, arguments: '' } : { ...piece, text: '' };
      block = { part, index: (block?.index ?? -1) + 1, logprobs: [] };
      yield { type: 'open', block };
    }
    block.part = next ?? grown;
    block.logprobs.push(...logprobs);
    if (textIn(piece) !== '') yield { type: 'grow', block, text: textIn(piece), logprobs };
  }
}

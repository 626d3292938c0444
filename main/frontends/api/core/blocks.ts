import type { SpeltLogprobs } from '../../../inference/generation.ts';
import type { Finished, Replies, ReplyEvent } from './replies.ts';

/** A stretch of a reply that is all of one kind. */
export interface Block {
  kind: 'reasoning' | 'text' | 'call';
  /** Its place among the blocks. */
  index: number;
  /** So far. For a call, its arguments. */
  text: string;
  logprobs: SpeltLogprobs[];
  /** Empty unless it is a call. */
  callId: string;
  name: string;
}

export type BlockEvent =
  | { type: 'open'; block: Block }
  | { type: 'grow'; block: Block; text: string; logprobs: SpeltLogprobs[] }
  /** `cut` says that the reply ran out of tokens in this block. */
  | { type: 'close'; block: Block; cut: boolean }
  | { type: 'done'; blocks: Block[]; result: Finished };

/** One reply as blocks that open, grow and close in turn, which is how Anthropic and OpenAI's responses tell it. */
export async function* inBlocks(reply: Replies): AsyncGenerator<BlockEvent, void> {
  const blocks: Block[] = [];
  for await (const event of reply) {
    let block = blocks.at(-1);
    if (event.type === 'done') {
      if (block) yield { type: 'close', block, cut: event.result.finishReason !== 'stop' };
      yield { type: 'done', blocks, result: event.result };
      continue;
    }
    const text = event.type === 'call' ? event.arguments : event.text;
    const logprobs = event.type === 'text' ? event.logprobs : [];
    if (block?.kind !== event.type || (event.type === 'call' && event.opens)) {
      if (block) yield { type: 'close', block, cut: false };
      block = emptyBlock(event, blocks.length);
      blocks.push(block);
      yield { type: 'open', block };
    }
    block.text += text;
    block.logprobs.push(...logprobs);
    if (text !== '') yield { type: 'grow', block, text, logprobs };
  }
}

function emptyBlock(event: Exclude<ReplyEvent, { type: 'done' }>, index: number): Block {
  const [callId, name] = event.type === 'call' ? [event.id, event.name] : ['', ''];
  return { kind: event.type, index, text: '', logprobs: [], callId, name };
}

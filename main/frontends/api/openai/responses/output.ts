import type { Block, BlockEvent } from '../../core/blocks.ts';
import { tokenLogprobs } from '../../core/logprobs.ts';
import { inputOfArguments } from '../custom-tools.ts';
import type { Item } from './items.ts';
import type { Offered } from './tools.ts';

type Status = 'in_progress' | 'completed' | 'incomplete';

/** What differs between the kinds of block: the prefix of an item's id, and what grows in its events. */
const KINDS = {
  text: { prefix: 'msg', grows: 'output_text' },
  reasoning: { prefix: 'rs', grows: 'reasoning_text' },
  call: { prefix: 'fc', grows: 'function_call_arguments' },
  custom: { prefix: 'ctc', grows: 'custom_tool_call_input' },
};

/** Writes a reply's blocks as output items, and as the events that build them. */
export class Output {
  readonly items: Item[] = [];
  readonly #responseId: string;
  readonly #rivals: number;
  readonly #offered: Offered[];

  constructor(responseId: string, rivals = 0, offered: Offered[] = []) {
    this.#offered = offered;
    this.#responseId = responseId;
    this.#rivals = rivals;
  }

  *eventsFor(event: Exclude<BlockEvent, { type: 'done' }>): Generator<object> {
    const { block } = event;
    const kind = this.#kindOf(block);
    const { grows } = KINDS[kind];
    const hasPart = block.kind !== 'call';
    const named = (type: string, fields: object): object => ({
      type: `response.${type}`,
      output_index: block.index,
      ...fields,
    });
    const place = { item_id: this.#idOf(block), ...(hasPart && { content_index: 0 }) };
    const logprobs = (tokens: Block['logprobs']): object =>
      block.kind === 'text' ? { logprobs: tokenLogprobs(tokens, this.#rivals) } : {};

    if (event.type === 'open') {
      yield named('output_item.added', { item: this.#item(block, 'in_progress') });
      if (hasPart) yield named('content_part.added', { ...place, part: this.#part(block) });
    } else if (event.type === 'grow') {
      // A custom tool's input lies inside the arguments, and is sent once they are whole.
      if (kind === 'custom') return;
      yield named(`${grows}.delta`, { ...place, delta: event.text, ...logprobs(event.logprobs) });
    } else {
      const item = this.#item(block, event.cut ? 'incomplete' : 'completed');
      this.items.push(item);
      if ('input' in item) yield named(`${grows}.delta`, { ...place, delta: item.input });
      yield named(`${grows}.done`, { ...place, ...wholeOf(item, block), ...logprobs(block.logprobs) });
      if (hasPart) yield named('content_part.done', { ...place, part: this.#part(block) });
      yield named('output_item.done', { item });
    }
  }

  #calleeOf(block: Block): Offered | undefined {
    return this.#offered.find(({ tool }) => tool.name === block.name);
  }

  #kindOf(block: Block): keyof typeof KINDS {
    return this.#calleeOf(block)?.isCustom ? 'custom' : block.kind;
  }

  #idOf(block: Block): string {
    return `${this.#responseId.replace('resp', KINDS[this.#kindOf(block)].prefix)}${block.index}`;
  }

  #item(block: Block, status: Status): Item {
    const tracked = { id: this.#idOf(block), status };
    const { kind, text } = block;
    if (kind === 'call') {
      const callee = this.#calleeOf(block);
      const call = {
        ...tracked,
        call_id: block.callId,
        name: callee?.name ?? block.name,
        namespace: callee?.namespace,
      };
      return callee?.isCustom
        ? { ...call, type: 'custom_tool_call', input: inputOfArguments(text) }
        : { ...call, type: 'function_call', arguments: text };
    }
    const blocks = status === 'in_progress' ? [] : [block];
    return kind === 'text'
      ? { ...tracked, type: 'message', role: 'assistant', content: blocks.map((one) => this.#textPart(one)) }
      : { ...tracked, type: 'reasoning', summary: [], content: blocks.map((one) => this.#part(one)) };
  }

  #part(block: Block): { type: string; text: string } {
    return block.kind === 'text' ? this.#textPart(block) : { type: 'reasoning_text', text: block.text };
  }

  #textPart({ text, logprobs }: Block): {
    type: 'output_text';
    text: string;
    annotations: [];
    logprobs: object[];
  } {
    return { type: 'output_text', text, annotations: [], logprobs: tokenLogprobs(logprobs, this.#rivals) };
  }
}

function wholeOf(item: Item, { text }: Block): object {
  if (item.type === 'custom_tool_call') return { input: item.input };
  return item.type === 'function_call' ? { name: item.name, arguments: text } : { text };
}

import { textIn, type Block, type BlockEvent } from '../../core/blocks.ts';
import { tokenLogprobs } from '../../core/logprobs.ts';
import { inputOfArguments } from '../custom-tools.ts';
import type { Item } from './items.ts';
import type { Offered } from './tools.ts';

type Status = 'in_progress' | 'completed' | 'incomplete';

/** What differs between the kinds of block: the prefix of an item's id, and what grows in its events. */
const KINDS = {
  text: { prefix: 'msg', grows: 'output_text' },
  reasoning: { prefix: 'rs', grows: 'reasoning_text' },
  'tool-call': { prefix: 'fc', grows: 'function_call_arguments' },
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
    const hasPart = block.part.type !== 'tool-call';
    const named = (type: string, fields: object): object => ({
      type: `response.${type}`,
      output_index: block.index,
      ...fields,
    });
    const place = { item_id: this.#idOf(block), ...(hasPart && { content_index: 0 }) };
    const logprobs = (tokens: Block['logprobs']): object =>
      block.part.type === 'text' ? { logprobs: tokenLogprobs(tokens, this.#rivals) } : {};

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

  #calleeOf({ part }: Block): Offered | undefined {
    return this.#offered.find(({ tool }) => part.type === 'tool-call' && tool.name === part.name);
  }

  #kindOf(block: Block): keyof typeof KINDS {
    return this.#calleeOf(block)?.isCustom ? 'custom' : block.part.type;
  }

  #idOf(block: Block): string {
    return `${this.#responseId.replace('resp', KINDS[this.#kindOf(block)].prefix)}${block.index}`;
  }

  #item(block: Block, status: Status): Item {
    const tracked = { id: this.#idOf(block), status };
    const { part } = block;
    if (part.type === 'tool-call') {
      const callee = this.#calleeOf(block);
      const call = {
        ...tracked,
        call_id: part.id,
        name: callee?.name ?? part.name,
        namespace: callee?.namespace,
      };
      return callee?.isCustom
        ? { ...call, type: 'custom_tool_call', input: inputOfArguments(part.arguments) }
        : { ...call, type: 'function_call', arguments: part.arguments };
    }
    const blocks = status === 'in_progress' ? [] : [block];
    return part.type === 'text'
      ? { ...tracked, type: 'message', role: 'assistant', content: blocks.map((one) => this.#textPart(one)) }
      : { ...tracked, type: 'reasoning', summary: [], content: blocks.map((one) => this.#part(one)) };
  }

  #part(block: Block): { type: string; text: string } {
    return block.part.type === 'text'
      ? this.#textPart(block)
      : { type: 'reasoning_text', text: textIn(block.part) };
  }

  #textPart({ part, logprobs }: Block): {
    type: 'output_text';
    text: string;
    annotations: [];
    logprobs: object[];
  } {
    return {
      type: 'output_text',
      text: textIn(part),
      annotations: [],
      logprobs: tokenLogprobs(logprobs, this.#rivals),
    };
  }
}

function wholeOf(item: Item, { part }: Block): object {
  if (item.type === 'custom_tool_call') return { input: item.input };
  return item.type === 'function_call'
    ? { name: item.name, arguments: item.arguments }
    : { text: textIn(part) };
}

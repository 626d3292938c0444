import { checkHeld, partialMatchLength } from './held-text.ts';

/** How a model fences its reasoning. */
export interface ReasoningMarkers {
  open: string;
  close: string;
  /** What a reply with no reasoning starts with, in a format that has such a thing. */
  direct?: string;
  /** The empty reasoning that a model of this format writes before every answer. */
  empty?: string;
  /** The white space that such a model leaves after its reasoning. */
  gap?: string;
}

const THINK: ReasoningMarkers = { open: '<think>', close: '</think>', gap: '\n\n' };

/** Keyed by something that only a template of that format holds. */
const FORMATS: Record<string, ReasoningMarkers> = {
  '<|channel|>analysis': {
    open: '<|channel|>analysis<|message|>',
    close: '<|end|><|start|>assistant<|channel|>final<|message|>',
    direct: '<|channel|>final<|message|>',
  },
  '<|channel>': { open: '<|channel>thought', close: '<channel|>', empty: '<|channel>thought\n<channel|>' },
  '[THINK]': { open: '[THINK]', close: '[/THINK]' },
  '<seed:think>': { open: '<seed:think>', close: '</seed:think>' },
  '<ifm|think>': { open: '<ifm|think>', close: '</ifm|think>' },
  '<mm:think>': { open: '<mm:think>', close: '</mm:think>' },
  '<|START_THINKING|>': { open: '<|START_THINKING|>', close: '<|END_THINKING|>' },
};

/** Many models write `<think>` although their template never mentions it, so that is the default. */
export function reasoningMarkersFor(template: string): ReasoningMarkers {
  return Object.entries(FORMATS).find(([sign]) => template.includes(sign))?.[1] ?? THINK;
}

export interface Sections {
  reasoning: string;
  content: string;
}

/**
 * Splits a reply into reasoning and content as it streams. Reasoning can only open the reply, so an answer that
 * mentions the marker keeps it. White space beside a marker belongs to neither section.
 */
export class ReasoningSplitter {
  readonly #markers: ReasoningMarkers;
  #section: 'undecided' | keyof Sections;
  #afterMarker: boolean;
  #held = '';

  /** `promptEnd` shows whether the template has already opened the reasoning. */
  constructor(markers: ReasoningMarkers, promptEnd: string) {
    this.#markers = markers;
    this.#afterMarker = promptEnd.trimEnd().endsWith(markers.open);
    this.#section = this.#afterMarker ? 'reasoning' : 'undecided';
  }

  get inReasoning(): boolean {
    return this.#section === 'reasoning';
  }

  /** Moves past text that the caller already has, holding none of it back. Returns the content within that text. */
  skip(text: string): string {
    const { content } = this.push(text);
    if (this.#section === 'undecided' && this.#held.trim() !== '') this.#section = 'content';
    this.#held = '';
    return content;
  }

  push(text: string): Sections {
    this.#held += text;
    if (this.#section === 'undecided') this.#decide();
    const reasoning = this.#section === 'reasoning' ? this.#takeReasoning() : '';
    const content = this.#section === 'content' ? this.#take(this.#held.length) : '';
    checkHeld(this.#held);
    return { reasoning, content };
  }

  /** What was held back and never became a marker. In a reply that was cut short, half a marker is dropped. */
  end(cutShort = false): Sections {
    const isHalfMarker = cutShort && this.#held.trim().length > 1;
    const rest = isHalfMarker ? '' : this.#take(this.#held.length);
    return this.#section === 'reasoning'
      ? { reasoning: rest.trimEnd(), content: '' }
      : { reasoning: '', content: rest };
  }

  #decide(): void {
    const { open, direct } = this.#markers;
    const start = this.#held.trimStart();
    if (start.startsWith(open)) this.#enter('reasoning', start.slice(open.length));
    else if (direct && start.startsWith(direct)) this.#enter('content', start.slice(direct.length));
    else if (!open.startsWith(start) && !direct?.startsWith(start)) this.#section = 'content';
  }

  #takeReasoning(): string {
    const { close } = this.#markers;
    const text = this.#held;
    const closeAt = text.indexOf(close);
    const end = closeAt >= 0 ? closeAt : text.length - partialMatchLength(text, [close]);
    const reasoning = this.#take(text.slice(0, end).trimEnd().length);
    if (closeAt >= 0) this.#enter('content', text.slice(closeAt + close.length));
    return reasoning;
  }

  #enter(section: keyof Sections, rest: string): void {
    this.#section = section;
    this.#afterMarker = true;
    this.#held = rest;
  }

  #take(length: number): string {
    const taken = this.#held.slice(0, length);
    this.#held = this.#held.slice(length);
    const text = this.#afterMarker ? taken.trimStart() : taken;
    if (text !== '') this.#afterMarker = false;
    return text;
  }
}

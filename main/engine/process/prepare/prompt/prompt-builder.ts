import type { Outcome } from '../../../../../contract/activity.ts';
import { formatCount } from '../../../../../contract/format.ts';
import type { FlatMessage } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { warning } from '../../../../support/outcomes.ts';
import type { ChatTemplate } from '../../../chat-template/chat-template.ts';
import { MarkedText } from '../../../chat-template/jinja/marked-text.ts';
import { reasoningMarkersFor, type ReasoningMarkers } from '../../formats/reasoning.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';
import type { JobPrompt } from '../../jobs/reply-job.ts';
import { cellsOf, sharedCells, spanAt, spansOf, type PromptPart } from '../../jobs/spans.ts';
import { ControlText } from './control-text.ts';
import { renderConversation } from './conversation.ts';
import { PictureMarks } from './picture-marks.ts';
import type { ToolUse } from './tool-use.ts';

/** History yields this much of the context to the reply. A longer reply takes more when it needs it. */
const REPLY_SHARE = 1 / 4;
const MAX_REPLY_RESERVE = 1024;
/** A prompt that is too long is counted this far past the context, so that its error can say by how much. */
const MOST_COUNTED_EXCESS = 100_000;

const NO_PICTURES = new PictureMarks();
const IMAGE_LEFT_OUT = warning(
  'image.left-out',
  "The model's template leaves an image out of the prompt. Put the image in a message of your own.",
);

export interface Prompt extends JobPrompt {
  /** How many of the oldest messages were left out. */
  droppedMessages: number;
}

export interface PromptPlan {
  prompt: Prompt;
  /** The same with less history, for a reply that fills the context; null when there is none to spare. */
  shorterPrompt: Prompt | null;
  outcomes: Outcome[];
}

/** What goes into a prompt besides its messages. */
export interface Framing {
  tools?: ToolUse;
  thinking?: boolean | null;
  /** What to add to what the template wrote. */
  finish?: (rendered: string) => MarkedText;
  /** Tokens to end with. */
  tail?: readonly number[];
  /** What has marked the pictures in the messages. */
  pictures?: PictureMarks;
}

/** Turns a conversation into tokens that fit the context. The system prompt and the last turn always stay. */
export class PromptBuilder {
  readonly template: ChatTemplate;
  readonly vocabulary: Vocabulary;
  readonly reasoningMarkers: ReasoningMarkers;
  readonly contextLength: number;
  /** Tokenising a prompt that has to fit may stop past this many tokens. */
  readonly mostCounted: number;
  readonly #controlText: ControlText;
  /** Token counts of the last conversation's messages, so that a long history is not tokenised on every turn. */
  #counts = new Map<string, number>();

  constructor(template: ChatTemplate, vocabulary: Vocabulary, contextLength: number) {
    this.template = template;
    this.vocabulary = vocabulary;
    this.reasoningMarkers = reasoningMarkersFor(template.source);
    this.#controlText = new ControlText(vocabulary, template.source);
    this.contextLength = contextLength;
    this.mostCounted = contextLength + MOST_COUNTED_EXCESS;
  }

  /** The prompt with no turn left out. Tokenising may stop past `most` tokens, so a longer prompt must be refused. */
  whole(messages: FlatMessage[], framing: Framing = {}, most = Infinity): PromptPlan {
    checkAnswerable(messages);
    return this.#encode(messages, framing, most);
  }

  /** The prompt with as many of the oldest turns left out as it takes to leave room for a reply. */
  plan(messages: FlatMessage[], framing: Framing = {}): PromptPlan {
    checkAnswerable(messages);
    const { system, turns } = split(messages);
    const { fixed, perTurn } = turns.length > 1 ? this.#overheads(system, framing) : { fixed: 0, perTurn: 0 };
    const costs = turns.length > 1 ? this.#costs(turns, perTurn, framing) : [];
    const without = (dropped: number): PromptPlan => {
      const plan = this.#encode([...system, ...turns.slice(dropped).flat()], framing, this.mostCounted);
      return { ...plan, prompt: { ...plan.prompt, droppedMessages: turns.slice(0, dropped).flat().length } };
    };

    const limit = this.contextLength - Math.min(this.contextLength * REPLY_SHARE, MAX_REPLY_RESERVE);
    let dropped = turnsToDrop(costs, limit - fixed);
    let plan = without(dropped);
    // Costs are estimates: a template may add more to a message than it did to the probe.
    while (plan.prompt.tokens.length >= this.contextLength && dropped < turns.length - 1) {
      dropped += Math.floor((turns.length - dropped) / 2);
      plan = without(dropped);
    }
    this.checkRoom(plan.prompt, system.length > 0 ? 'The message, with the system prompt,' : 'The message');

    const deeper = dropped + turnsToDrop(costs.slice(dropped), this.contextLength * REPLY_SHARE);
    return { ...plan, shorterPrompt: deeper > dropped ? without(deeper).prompt : null };
  }

  /** Throws if a prompt leaves no room for a reply. `subject` names it in the error. */
  checkRoom({ tokens: { length }, media }: Prompt, subject: string): void {
    if (length < this.contextLength) return;
    const size = formatCount(Math.min(length, this.mostCounted), 'token');
    const cure = media.length > 0 ? 'Shorten it, leave out an image' : 'Shorten it';
    throw new RequestError(
      'context-overflow',
      `${subject} takes ${length > this.mostCounted ? 'more than ' : ''}${size}, which leaves no room for a reply ` +
        `in a context of ${formatCount(this.contextLength, 'token')}. ${cure}, or raise the context length.`,
    );
  }

  /** Tells the user of the messages that a prompt leaves out, if there are any. */
  trimNotices(prompt: Pick<Prompt, 'droppedMessages'> | null): Outcome[] {
    const dropped = prompt?.droppedMessages;
    if (!dropped) return [];
    const notice = (messages: string, size: string): string =>
      `The oldest ${messages} left out to fit the model's context${size}. A longer context would keep more.`;
    const size = ` of ${formatCount(this.contextLength, 'token')}`;
    const message = notice(dropped === 1 ? 'message was' : `${dropped} messages were`, size);
    return [warning('context.trimmed', message, notice('messages were', ''))];
  }

  /** Some templates write the BOS that the vocabulary wants, and some leave it to the tokeniser. */
  tokenize(...given: Parameters<ControlText['tokenize']>): Int32Array {
    const tokens = this.#controlText.tokenize(...given);
    const bos = this.vocabulary.requiredBos;
    if (bos !== null && tokens[0] !== bos) tokens.unshift(bos);
    return Int32Array.from(tokens);
  }

  #encode(messages: FlatMessage[], framing: Framing, most: number): PromptPlan {
    const { tools, thinking = null, finish, tail = [], pictures = NO_PICTURES } = framing;
    const { prompt, history, outcomes } = renderConversation(this.template, messages, tools, thinking);
    const known = new Map<string, Int32Array>();
    const text = finish ? prompt.concat(finish(prompt.value)) : prompt;
    const spans = spansOf(...this.#partsOf(text, pictures, most, known), tail);
    const { tokens } = spans;
    const fits = tokens.length < this.contextLength;
    // The first token is drawn after the prompt's last token, and a rule may have that token read again.
    if (fits && spanAt(spans, tokens.length - 1))
      throw new RequestError(
        'invalid',
        "The model's template ends the prompt with an image. Add some text after it.",
      );
    const shared = fits ? sharedCells(spansOf(...this.#partsOf(history(), pictures, most, known)), spans) : 0;
    const turnBoundary = Math.min(shared, tokens.length - 1);
    const given = messages.flatMap(({ content }) => pictures.layoutsIn(content));
    if (pictures.layoutsIn(text.value).length < given.length) outcomes.push(IMAGE_LEFT_OUT);
    return { prompt: { ...spans, turnBoundary, droppedMessages: 0 }, shorterPrompt: null, outcomes };
  }

  /** It may stop once it has more than `most` cells. */
  #partsOf(
    text: MarkedText,
    pictures: PictureMarks,
    most: number,
    known: Map<string, Int32Array>,
  ): PromptPart[] {
    const parts: PromptPart[] = [];
    let room = most;
    for (const piece of pictures.split(text)) {
      const tokenizer = parts.length === 0 ? this : this.#controlText;
      const part = piece instanceof MarkedText ? tokenizer.tokenize(piece, room, known) : piece;
      parts.push(part);
      if ((room -= cellsOf([part])) < 0) break;
    }
    return parts;
  }

  /** The tokens that the template adds: once, with the system prompt, and for each earlier turn. */
  #overheads(
    system: FlatMessage[],
    { tools, thinking = null, pictures = NO_PICTURES }: Framing,
  ): { fixed: number; perTurn: number } {
    const question: FlatMessage = { role: 'user', content: 'a' };
    const answer: FlatMessage = { role: 'assistant', content: 'a' };
    const known = new Map<string, Int32Array>();
    const count = (...turns: FlatMessage[]): number => {
      const { prompt } = renderConversation(this.template, [...system, ...turns], tools, thinking);
      return cellsOf(this.#partsOf(prompt, pictures, this.mostCounted, known));
    };
    const oneTurn = count(question);
    return { fixed: oneTurn - 1, perTurn: count(question, answer, question) - oneTurn - 2 };
  }

  #costs(turns: FlatMessage[][], overhead: number, { pictures = NO_PICTURES }: Framing): TurnCost[] {
    const known = this.#counts;
    this.#counts = new Map();
    const count = ({ content, toolCalls = [] }: FlatMessage): number => {
      const text = pictures.without(content) + toolCalls.map((call) => call.name + call.arguments).join('');
      const tokens = known.get(text) ?? this.vocabulary.tokenize(text, this.contextLength).length;
      this.#counts.set(text, tokens);
      return tokens + cellsOf(pictures.layoutsIn(content).flat());
    };
    return turns.map((turn) => {
      const [question = 0, ...answers] = turn.map(count);
      return { question, answer: answers.reduce((sum, tokens) => sum + tokens, overhead) };
    });
  }
}

/** Each turn starts at a user's message, so that what is left after a cut still alternates. */
function split(messages: FlatMessage[]): { system: FlatMessage[]; turns: FlatMessage[][] } {
  const system = messages[0]?.role === 'system' ? messages.slice(0, 1) : [];
  const turns: FlatMessage[][] = [];
  for (const message of messages.slice(system.length)) {
    const current = turns.at(-1);
    if (current && message.role !== 'user') current.push(message);
    else turns.push([message]);
  }
  return { system, turns };
}

function checkAnswerable(messages: FlatMessage[]): void {
  if (messages.length <= (messages[0]?.role === 'system' ? 1 : 0))
    throw new RequestError('invalid', 'There is no message to answer.');
}

/** A user's message and whatever follows it up to the next, in tokens. */
interface TurnCost {
  question: number;
  answer: number;
}

/**
 * How many of the oldest turns to leave out so that the rest take at most `budget` tokens. The last always stays.
 *
 * Leaving out anything means reading all the rest again, so a cut goes down to half the budget and then holds
 * for many turns. Going through the conversation from its start finds the same cuts every time, with nothing stored.
 */
export function turnsToDrop(turns: TurnCost[], budget: number): number {
  let dropped = 0;
  let size = 0;
  turns.forEach((turn, index) => {
    size += turn.question;
    if (size > budget) {
      for (const old of turns.slice(dropped, index)) {
        if (size <= budget / 2) break;
        size -= old.question + old.answer;
        dropped++;
      }
    }
    size += turn.answer;
  });
  return dropped;
}

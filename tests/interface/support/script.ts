import { setTimeout as sleep } from 'node:timers/promises';
import { textParts } from '../../../contract/parts.ts';
import {
  cancelledResult,
  type GenerationEvent,
  type GenerationResult,
} from '../../../main/inference/generation.ts';
import type { Services } from '../../../main/services/services.ts';

/** Cuts text into pieces about as long as a model's tokens. */
export function piecesOf(text: string) {
  return text.match(/ ?[\p{L}]{1,6}|\s+|[^]/gu) ?? [];
}

interface Script {
  content: string;
  reasoning?: string;
  notice?: string;
  intervalMs?: number;
  result?: Partial<GenerationResult>;
  /** Writes the text again and again until it is stopped, so that no test has to outrun it. */
  endless?: boolean;
}

/**
 * Makes every reply this text, which no model can be made to write. Only the model is stood in for: the text
 * goes through the real chat service, database and transport.
 */
export function scriptReplies({ engine }: Pick<Services, 'engine'>, script: Script) {
  const { content, reasoning = '', notice, intervalMs = 0, endless } = script;
  const pieces = [
    ...piecesOf(reasoning).map((piece) => textParts('', piece)),
    ...piecesOf(content).map((piece) => textParts(piece)),
  ];
  engine.generate = async function* (_model, _request, signal): AsyncGenerator<GenerationEvent, void> {
    if (notice) yield { type: 'notice', message: notice };
    for (let index = 0; endless || index < pieces.length; index++) {
      await sleep(intervalMs);
      const piece = pieces[index % pieces.length];
      if (!piece || signal?.aborted) break;
      const drawnAt = performance.timeOrigin + performance.now();
      yield { type: 'parts', parts: piece, tokenCount: index + 1, drawnAt };
    }
    yield {
      type: 'done',
      result: {
        ...cancelledResult(),
        ...script.result,
        finishReason: signal?.aborted ? 'cancelled' : 'stop',
      },
    };
  };
}

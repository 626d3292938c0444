import { canvasObstacle, type Family } from '../../../contract/canvas.ts';
import type { Message } from '../../../contract/chats.ts';
import { textParts } from '../../../contract/parts.ts';
import type { GenerationRequest } from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import type { Lineage } from '../traces/keeping.ts';
import { promptMessages } from './history.ts';

/** What a reply starts with, for the model to go on from. */
export interface Beginning {
  content: string;
  reasoning: string;
  /** How it is spelt, where the model must read exactly the tokens of another reply. */
  lineage?: Lineage;
}

function prefixOf({ content, reasoning }: Beginning): GenerationRequest['replyPrefix'] {
  return content + reasoning === '' ? undefined : { parts: textParts(content, reasoning) };
}

/** What to ask of the engine for the next reply. Throws if the model cannot reply. */
export function replyRequest(
  { model, family, systemPrompt, settings, canvas }: Resolution,
  history: readonly Pick<Message, 'role' | 'content'>[],
  beginning?: Beginning,
): GenerationRequest {
  checkCanChat(model.name, family);
  return {
    messages: promptMessages(systemPrompt, history),
    settings,
    ...(beginning && { replyPrefix: prefixOf(beginning.lineage?.lead ?? beginning) }),
    ...(beginning?.lineage && { inheritedTokens: beginning.lineage.inheritedTokens }),
    ...(family !== 'autoregressive' && { canvas: { settings: canvas, segments: [] } }),
  };
}

export function checkCanChat(model: string, family: Family): void {
  const obstacle = family === 'autoregressive' ? null : canvasObstacle(family, []);
  if (obstacle !== null) throw new Error(`${model} cannot chat. ${obstacle}`);
}

import { canvasObstacle, templateExcess } from '../../../contract/canvas.ts';
import type { RunRequest } from '../../../contract/canvases.ts';
import { formatCount } from '../../../contract/format.ts';
import { textMessage, type GenerationRequest } from '../../inference/generation.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import { promptMessages } from '../chats/prompt.ts';

const LONGEST_PROMPT = 2_000_000;

type Asked = Pick<RunRequest, 'prompt' | 'segments'>;

/** Throws, with the reason, for a run that is too large or that this model cannot make. */
export function checkRun({ model, family }: Resolution, { prompt, segments }: Asked): void {
  const excess = templateExcess(segments);
  if (excess !== null) throw new Error(excess);
  if (prompt.length > LONGEST_PROMPT) {
    throw new Error(
      `The prompt is longer than the ${formatCount(LONGEST_PROMPT, 'character')} that a canvas takes. Shorten it.`,
    );
  }
  if (prompt.trim() === '' && segments.length === 0) {
    throw new Error('There is nothing to work from. Write a prompt, or a template with gaps.');
  }
  const obstacle = canvasObstacle(family, segments);
  if (obstacle !== null) throw new Error(`${model.name} cannot make this canvas. ${obstacle}`);
}

/** What to ask of the engine for a run. Throws as `checkRun` does. */
export function generationRequest(resolved: Resolution, { prompt, segments }: Asked): GenerationRequest {
  checkRun(resolved, { prompt, segments });
  const { systemPrompt, settings, canvas } = resolved;
  return {
    messages: promptMessages(systemPrompt, [textMessage('user', prompt)]),
    settings,
    canvas: { settings: canvas, segments },
  };
}

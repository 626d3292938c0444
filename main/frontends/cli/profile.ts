import type { GenerationResult } from '../../inference/generation.ts';

export interface ProfileFigures {
  prompt_ms: number;
  forward_ms: number;
  sample_ms: number;
  text_ms: number;
  transport_ms: number;
}

/** The engine times its own parts. `delayMs` is the reader's sum of how long each event took to arrive. */
export function profileOf({ timings }: GenerationResult, delayMs: number): ProfileFigures {
  const { prompt_ms, forward_ms = 0, sample_ms, text_ms = 0 } = timings;
  return { prompt_ms, forward_ms, sample_ms, text_ms, transport_ms: Math.max(0, delayMs - text_ms) };
}

export function describeProfile(figures: ProfileFigures, { usage }: GenerationResult): string {
  const line = (part: string, ms: number, tokens: number, note = ''): string => {
    const each = (ms / Math.max(1, tokens)).toFixed(3);
    return `${part.padEnd(10)}${ms.toFixed(1).padStart(9)} ms${each.padStart(10)} ms a token${note}`;
  };
  const { completion_tokens: written } = usage;
  const beside = ', beside the next pass';
  return [
    line('prompt', figures.prompt_ms, usage.prompt_tokens - usage.cached_tokens, ' read'),
    line('forward', figures.forward_ms, written - 1),
    line('sample', figures.sample_ms, written),
    line('text', figures.text_ms, written, beside),
    line('transport', figures.transport_ms, written, beside),
  ].join('\n');
}

import type { CanvasSettings, Family } from './canvas.ts';

const COMMON = { seed: -1, temperature: 0, reveal: 'confidence' } as const;

/**
 * A family's settings are exactly the keys of its entry. The engine adjusts a default to the model and the request:
 * `length` shrinks to the room in the context, `steps` is one for each token outside `uniform`, and a model may bring
 * its own `block_length` and `reveal`. A result holds the settings that it ran with.
 */
export const CANVAS_DEFAULTS: Record<Family, CanvasSettings> = {
  autoregressive: {},
  uniform: {
    length: 4096,
    steps: 48,
    seed: -1,
    temperature: 0.8,
    final_temperature: 0.4,
    entropy_bound: 0.1,
    stop_entropy: 0.005,
  },
  masked: {
    ...COMMON,
    length: 256,
    steps: 256,
    block_length: 32,
    threshold: 0.9,
    guidance: 0,
    prefix_cache: false,
  },
  block: { ...COMMON, length: 1024, steps: 1024, block_length: 32, threshold: 0.9 },
  'masked-lm': { ...COMMON, steps: 512, threshold: 0.9 },
};

/** At temperature 0, which some families start from, a model would mostly write the same words again. */
const REDO_TEMPERATURE = 0.7;

/** What a redo lays over a family's defaults. A temperature that anyone has set, 0 included, comes before it. */
export function redoDefaults({ temperature }: CanvasSettings): CanvasSettings {
  return temperature === 0 ? { temperature: REDO_TEMPERATURE } : {};
}

export function canvasSettingApplies(family: Family, name: keyof CanvasSettings): boolean {
  return name in CANVAS_DEFAULTS[family];
}

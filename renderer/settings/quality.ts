import { CANVAS_DEFAULTS } from '../../contract/canvas-defaults.ts';
import type { CanvasSettings, Family } from '../../contract/canvas.ts';

export const QUALITY_LABELS = ['Fastest', 'Fast', 'Balanced', 'Careful', 'Best'];

const NAMES = ['steps', 'threshold', 'entropy_bound'] as const;

type Level = Pick<CanvasSettings, (typeof NAMES)[number]>;

/** One for each label. The middle one is the model's own defaults. */
function levelsOf(family: Family): Level[] {
  const { steps = 1 } = CANVAS_DEFAULTS[family];
  const cap = (share: number): number => Math.ceil(steps * share);
  if (family === 'uniform') {
    return [
      { steps: cap(1 / 6), entropy_bound: 2 },
      { steps: cap(1 / 2), entropy_bound: 0.5 },
      {},
      { steps: cap(3 / 2), entropy_bound: 0.03 },
      { steps: cap(2), entropy_bound: 0.01 },
    ];
  }
  return [
    { steps: cap(1 / 8), threshold: 0.5 },
    { steps: cap(1 / 2), threshold: 0.7 },
    {},
    { threshold: 0.97 },
    { threshold: 1 },
  ];
}

/** Which level these settings are, or null if they were set by hand to something else. */
export function qualityOf(family: Family, settings: CanvasSettings): number | null {
  const defaults = CANVAS_DEFAULTS[family];
  const index = levelsOf(family).findIndex((level) =>
    NAMES.every((name) => (level[name] ?? defaults[name]) === (settings[name] ?? defaults[name])),
  );
  return index < 0 ? null : index;
}

/** Where the level counts on a default that a preset has replaced, the default is spelt out. */
export function withQuality(
  family: Family,
  settings: CanvasSettings,
  level: number,
  inherited: CanvasSettings = {},
): CanvasSettings {
  const defaults = CANVAS_DEFAULTS[family];
  const others = Object.entries(settings).filter(([name]) => !NAMES.some((own) => own === name));
  const restored = NAMES.filter((name) => name in inherited && name in defaults).map(
    (name) => [name, defaults[name]] as const,
  );
  return { ...Object.fromEntries([...others, ...restored]), ...levelsOf(family)[level] };
}

import { Gem, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CanvasSettings, Family } from '../../contract/canvas.ts';
import { Slider } from '../components/slider.tsx';
import { QUALITY_LABELS, qualityOf, withQuality } from './quality.ts';

export interface CanvasSettingsProps {
  family: Family;
  settings: CanvasSettings;
  onChange: (settings: CanvasSettings) => void;
}

const LAST = QUALITY_LABELS.length - 1;

/** One slider over the step cap and the threshold, or the entropy bound. */
export function QualityControl({
  family,
  settings,
  onChange,
  inherited,
  className,
}: CanvasSettingsProps & { inherited: CanvasSettings; className: string }): ReactNode {
  const level = qualityOf(family, { ...inherited, ...settings });
  const label = level === null ? 'Custom' : QUALITY_LABELS[level];
  return (
    <div className={`flex items-center gap-2 text-muted ${className}`}>
      <Zap className="size-3.5" />
      <Slider
        label="Speed or quality"
        valueText={label}
        value={level ?? LAST / 2}
        min={0}
        max={LAST}
        step={1}
        className="flex-1"
        onChange={(next) => {
          onChange(withQuality(family, settings, next, inherited));
        }}
      />
      <Gem className="size-3.5" />
      <span aria-hidden className="w-14 text-xs">
        {label}
      </span>
    </div>
  );
}

import type { Stage } from '../../contract/settings.ts';

export const STAGE_NAMES: Record<Stage, string> = {
  penalties: 'Penalties',
  lz: 'LZ penalty',
  dry: 'DRY',
  top_n_sigma: 'Top-n-sigma',
  top_k: 'Top-k',
  typical_p: 'Typical-p',
  top_p: 'Top-p',
  min_p: 'Min-p',
  top_a: 'Top-a',
  xtc: 'XTC',
  smoothing: 'Smoothing',
  temperature: 'Temperature',
};

import type { NativeContext } from '../../addon/llama.ts';
import type { Drafter } from './drafter.ts';
import { promptLookup } from './prompt-lookup.ts';

/** The drafters that run no model, for one loaded model. */
export function freeDrafters(_target: NativeContext): Drafter[] {
  return [promptLookup];
}

import { createContext, use } from 'react';
import type { Origin } from '../../contract/layers.ts';
import type { Model } from '../../contract/models.ts';
import type { RemoteModel } from '../../contract/remotes.ts';
import type { SettingsPatch } from '../../contract/settings.ts';
import type { Inherited } from '../state/presets.ts';
import { useAnswer } from '../state/use-answer.ts';

/** Whose values the controls change, and what shows through where it sets none. */
export interface Editing {
  owner: 'chat' | 'canvas' | 'preset';
  inherited: Inherited;
  /** The settings that would have an effect, but that the remote engine in use cannot be sent. */
  unsent?: string[];
}

export const EditingContext = createContext<Editing | null>(null);

export function useEditing(): Editing {
  const editing = use(EditingContext);
  if (!editing) throw new Error('A setting is shown outside an EditingContext.');
  return editing;
}

export function useUnsent(model: Model | RemoteModel | undefined, settings: SettingsPatch): string[] {
  const question = model && 'engine' in model ? { model: model.name, settings } : null;
  const { value = [] } = useAnswer(JSON.stringify(question), async (client) =>
    question ? client.remotes.unsent(question) : [],
  );
  return value;
}

/** Where an inherited value came from, in words. A default needs none. */
export function originLabel(origin: Origin | undefined, { preset }: Inherited): string | undefined {
  const labels: Partial<Record<Origin, string>> = {
    preferences: 'From Models',
    model: 'From the model',
    maker: 'Recommended',
    preset: `From ${preset?.name ?? 'the preset'}`,
  };
  return origin && labels[origin];
}

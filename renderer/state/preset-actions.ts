import { create } from 'zustand';
import { formatCount } from '../../contract/format.ts';
import {
  exportFileName,
  exportPreset,
  MAX_PRESET_BYTES,
  type Audience,
  type Preset,
  type PresetFields,
} from '../../contract/presets.ts';
import { saveFile, sliceOf } from '../components/files.ts';
import { attempt, messageOf, offer } from '../components/toasts.ts';
import { api } from '../connection/connection.ts';
import { savePreset } from './presets.ts';
import { moveToTrash } from './trash-actions.ts';
import { showPresets } from './view.ts';

interface PresetsView {
  /** Null, like an id that is gone, opens the first. */
  openId: string | null;
  /** The preset that was just made, whose name is offered for typing over. */
  namingId: string | null;
  /** Why files of the last import were refused. */
  refusals: string[];
}

export const usePresetsView = create<PresetsView>(() => ({ openId: null, namingId: null, refusals: [] }));

export function openPreset(openId: string | null, { naming = false } = {}): void {
  usePresetsView.setState({ openId, namingId: naming ? openId : null });
  showPresets();
}

export function createPreset(fields: PresetFields, onCreated?: (preset: Preset) => void): void {
  attempt(async () => {
    const preset = await api().presets.create(fields);
    onCreated?.(preset);
    openPreset(preset.id, { naming: true });
  });
}

export function duplicatePreset({ id }: Preset): void {
  attempt(async () => {
    await savePreset();
    openPreset((await api().presets.duplicate({ presetId: id })).id, { naming: true });
  });
}

export function deletePreset({ id, name }: Preset): void {
  const onUndone = (): void => usePresetsView.setState({ openId: id, namingId: null });
  attempt(async () => {
    await savePreset();
    await moveToTrash({ kind: 'preset', id }, name, { onUndone });
  });
}

export function chooseDefault(model: string, audience: Audience, presetId: string | null): void {
  attempt(() => api().presets.choose({ model, audience, presetId }));
}

export function downloadPreset(preset: Preset): void {
  saveFile(exportFileName(preset), new Blob([exportPreset(preset)], { type: 'application/json' }));
}

/** A file that is refused does not keep the others out. */
export async function importPresets(files: File[]): Promise<void> {
  usePresetsView.setState({ refusals: [] });
  for (const file of files) {
    try {
      openPreset((await api().presets.import({ fileName: file.name, base64: await startOf(file) })).id);
    } catch (error) {
      usePresetsView.setState(({ refusals }) => ({ refusals: [...refusals, messageOf(error)] }));
      showPresets();
    }
  }
}

/** Those that LM Studio keeps on this computer. It stays on the screen that it is on, unless one was refused. */
export async function importFoundPresets(): Promise<void> {
  const { imported, refusals } = await api().presets.importFound();
  const show = (): void =>
    openPreset((imported.find(({ warnings }) => warnings.length > 0) ?? imported[0])?.id ?? null);
  const warned = imported.filter(({ warnings }) => warnings.length > 0).length;
  usePresetsView.setState({ refusals });
  if (refusals.length > 0) show();
  if (imported.length > 0) {
    const caveat = warned > 0 ? `, ${warned} with settings left out` : '';
    offer(`Imported ${formatCount(imported.length, 'preset')}${caveat}`, 'Show', show);
  } else if (refusals.length === 0) {
    offer('They have all been imported already', 'Show', show);
  }
}

/** In base64. One byte past the limit is enough for main to refuse a file of any size. */
async function startOf(file: File): Promise<string> {
  const start = await sliceOf(file, 0, MAX_PRESET_BYTES + 1);
  if (!start) throw new Error(`${file.name} cannot be read. If it is a folder, import the files in it.`);
  const bytes = new Uint8Array(await start.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
}

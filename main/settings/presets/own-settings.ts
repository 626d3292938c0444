import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Family } from '../../../contract/canvas.ts';
import { MAX_PRESET_BYTES, PRESET_TOO_LARGE, type OwnSettings } from '../../../contract/presets.ts';
import { readHeaderSync } from '../../gguf/header.ts';
import type { ModelChoice } from '../../inference/generation.ts';
import { messageOf } from '../../support/errors.ts';
import { recommendedIn } from './import/generation-config.ts';
import { fromGgufMetadata } from './import/gguf.ts';
import { parseJson } from './import/json.ts';
import { decodePreset } from './import/text.ts';

const NONE: OwnSettings = { settings: {}, warnings: [] };

/** What a model's authors recommend: its GGUF's `general.sampling.*`, over a generation_config.json beside it. */
export class OwnSettingsReader {
  readonly #known = new Map<string, { stamp: string; own: OwnSettings }>();

  /** Reads again only when either file has changed. A file that cannot be read is a warning, and stops no reply. */
  read(model: ModelChoice, family: Family): OwnSettings {
    // These settings are for drawing one token at a time. The engine reads a diffusion model's own.
    if (family !== 'autoregressive') return NONE;
    if (model.kind === 'remote') return NONE;
    const [path] = model.files.weights;
    const configPath = join(dirname(path), 'generation_config.json');
    const stamp = [path, configPath].map(stampOf).join();
    const known = this.#known.get(path);
    if (known?.stamp === stamp) return known.own;

    const config = attempt(configPath, readConfig);
    const header = attempt(path, () => fromGgufMetadata(readHeaderSync(path).metadata));
    const own = {
      settings: { ...config.settings, ...header.settings },
      warnings: [...config.warnings, ...header.warnings],
    };
    this.#known.set(path, { stamp, own });
    return own;
  }
}

function stampOf(path: string): string {
  const status = statSync(path, { throwIfNoEntry: false });
  return status ? `${status.size}@${status.mtimeMs}` : '';
}

function readConfig(path: string): OwnSettings {
  const status = statSync(path, { throwIfNoEntry: false });
  if (!status?.isFile()) return NONE;
  if (status.size > MAX_PRESET_BYTES) throw new Error(PRESET_TOO_LARGE);
  return recommendedIn(parseJson(decodePreset(readFileSync(path)).text));
}

function attempt(path: string, read: (path: string) => OwnSettings): OwnSettings {
  try {
    return read(path);
  } catch (error) {
    return { settings: {}, warnings: [`The settings in ${path} were not used. ${messageOf(error)}`] };
  }
}

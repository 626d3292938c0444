import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Family } from '../../../contract/canvas.ts';
import {
  MAX_PRESET_BYTES,
  PRESET_TOO_LARGE,
  type ModelSettings,
  type OwnSettings,
} from '../../../contract/presets.ts';
import { readHeaderSync } from '../../gguf/header.ts';
import { untilChanged } from '../../gguf/on-disk.ts';
import type { ModelChoice } from '../../inference/generation.ts';
import { messageOf } from '../../support/errors.ts';
import { recommendedIn } from './import/generation-config.ts';
import { fromGgufMetadata } from './import/gguf.ts';
import { parseJson } from './import/json.ts';
import { decodePreset } from './import/text.ts';

const NONE: OwnSettings = { settings: {}, warnings: [] };

/** Whether a chat template thinks when nothing says. Undefined if it cannot turn thinking on and off. */
export type ThinkingProbe = (template: string) => boolean | undefined;

/** What a model's authors recommend: its GGUF's `general.sampling.*`, over a generation_config.json beside it. */
export class OwnSettingsReader {
  readonly #readFiles = untilChanged(readFiles, (path) => [path, configBeside(path)]);
  readonly #probed = new Map<string, boolean | undefined>();
  readonly #probe: ThinkingProbe;

  constructor(probe: ThinkingProbe) {
    this.#probe = probe;
  }

  /** A file that cannot be read is a warning, and stops no reply. */
  read(model: ModelChoice, family: Family, chatTemplate?: string): ModelSettings {
    // These settings are for drawing one token at a time. The engine reads a diffusion model's own.
    if (family !== 'autoregressive') return NONE;
    if (model.kind === 'remote') return NONE;
    const { own, template: inFile } = this.#readFiles(model.files.weights[0]);
    const template = chatTemplate ?? inFile;
    if (!this.#probed.has(template)) this.#probed.set(template, this.#probe(template));
    return { ...own, thinksByDefault: this.#probed.get(template) };
  }
}

function configBeside(path: string): string {
  return join(dirname(path), 'generation_config.json');
}

function readFiles(path: string): { own: ModelSettings; template: string } {
  const config = attempt(configBeside(path), readConfig);
  let template = '';
  const header = attempt(path, () => {
    const { metadata } = readHeaderSync(path);
    template = String(metadata.get('tokenizer.chat_template') ?? '');
    return fromGgufMetadata(metadata);
  });
  const own = {
    settings: { ...config.settings, ...header.settings },
    warnings: [...config.warnings, ...header.warnings],
    configured: config === NONE ? undefined : config.settings,
  };
  return { own, template };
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

import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { isRecord } from '../../../../contract/is-record.ts';
import { MAX_PRESET_BYTES, PRESET_TOO_LARGE, type PresetFields } from '../../../../contract/presets.ts';
import { messageOf } from '../../../support/errors.ts';
import { entryPoint } from '../../../support/installation.ts';
import type { Draft } from './draft.ts';
import { Fields } from './fields.ts';
import { fromGenerationConfig, GENERATION_CONFIG_KEYS, TRANSFORMERS_ONLY } from './generation-config.ts';
import { fromGesso } from './gesso.ts';
import { looksLikeJson, parseJson } from './json.ts';
import { fromLegacyLmStudio } from './lm-studio-legacy.ts';
import { fromLmStudio } from './lm-studio.ts';
import { refuseLookalike } from './lookalikes.ts';
import { looksLikeModelfile } from './modelfile-syntax.ts';
import { fromModelfile } from './modelfile.ts';
import { checkDraftModel, placeAdapters } from './named-files.ts';
import { fromMasterExport, fromSillyTavern, fromSystemPrompt } from './sillytavern.ts';
import { decodePreset, withoutFence, withPlainSpaces } from './text.ts';
import { fromTextGen, TEXTGEN_KEYS } from './textgen.ts';
import { parseYaml } from './yaml.ts';

const MAX_WARNINGS = 100;
/** A file of this size is read in less time than a thread takes to start. */
const SMALL_BYTES = 2 ** 16;

/** What TextGen and transformers both write. With nothing else to go by, JSON is the one's and YAML the other's. */
const SHARED_KEYS = [
  'do_sample',
  'temperature',
  'top_k',
  'top_p',
  'min_p',
  'typical_p',
  'repetition_penalty',
  'presence_penalty',
  'frequency_penalty',
  'max_new_tokens',
  ...Object.keys(TRANSFORMERS_ONLY),
];

const UNKNOWN =
  'It is not a preset of LM Studio, SillyTavern, TextGen or Gesso, an Ollama Modelfile, or a generation_config.json.';

/**
 * Reads a preset in any known format. The file's name only names a preset that has no name of its own, and its folder
 * is where the paths of adapters start.
 */
export function readPreset(fileName: string, bytes: Uint8Array, folder?: string): Required<PresetFields> {
  try {
    if (bytes.length > MAX_PRESET_BYTES) throw new Error(PRESET_TOO_LARGE);
    const { text, warnings } = decodePreset(bytes);
    const { source, draft } = recognise(withoutFence(text));
    placeAdapters(draft, folder);
    checkDraftModel(draft);
    const { name = '', description, systemPrompt, settings, canvas, load } = draft;
    return {
      name: name.trim() || nameOf(fileName),
      description: source === null ? description : `Imported from ${source}. ${description}`.trim(),
      settings,
      systemPrompt,
      canvas,
      load,
      warnings: capped([...new Set([...warnings, ...draft.warnings])]),
    };
  } catch (error) {
    throw new Error(`${fileName} was not imported. ${messageOf(error)}`, { cause: error });
  }
}

/** The same without holding up replies, since a megabyte of settings can take a second to read. */
export async function readPresetOffThread(
  fileName: string,
  bytes: Uint8Array,
  folder?: string,
): Promise<Required<PresetFields>> {
  if (bytes.length <= SMALL_BYTES) return readPreset(fileName, bytes, folder);
  const worker = new Worker(entryPoint('settings/presets/import/worker'), {
    workerData: { fileName, bytes, folder },
  });
  const [preset] = (await once(worker, 'message')) as [Required<PresetFields>];
  return preset;
}

function recognise(text: string): { source: string | null; draft: Draft } {
  if (text.trim() === '') throw new Error('It is empty.');
  if (looksLikeModelfile(text)) return { source: 'an Ollama Modelfile', draft: fromModelfile(text) };
  if (text.trimStart().startsWith('<'))
    throw new Error('It is a web page. Download the raw file, and import that.');
  const spaced = withPlainSpaces(text);
  const isJson = looksLikeJson(spaced);
  const value = isJson ? parseJson(spaced) : parseYaml(spaced);
  if (!isRecord(value)) throw new Error(UNKNOWN);
  const fields = new Fields(Object.entries(value));
  const [source, read] = formatOf(fields, isJson);
  return { source, draft: read(fields) };
}

function formatOf(fields: Fields, isJson: boolean): [source: string | null, read: (fields: Fields) => Draft] {
  if (fields.has('gessoPreset')) return [null, fromGesso];
  if (fields.has('inference_params', 'load_params')) return ['LM Studio 0.2', fromLegacyLmStudio];
  if (fields.has('operation', 'load') || (fields.has('config') && fields.has('model')))
    return ['LM Studio', fromLmStudio];
  refuseLookalike(fields);
  if (fields.has('name') && isRecord(fields.peek('settings'))) return [null, fromGesso];
  if (fields.has('temp', 'rep_pen')) return ['SillyTavern', fromSillyTavern];
  if (fields.has('sysprompt') || isRecord(fields.peek('preset'))) return ['SillyTavern', fromMasterExport];
  if (fields.has('name') && fields.has('content')) return ['SillyTavern', fromSystemPrompt];
  if (fields.has(...TEXTGEN_KEYS)) return ['TextGen', fromTextGen];
  const isShared = fields.has(...SHARED_KEYS);
  if (fields.has(...GENERATION_CONFIG_KEYS) || (isShared && isJson))
    return ['a generation_config.json', fromGenerationConfig];
  if (isShared) return ['TextGen', fromTextGen];
  throw new Error(UNKNOWN);
}

function nameOf(fileName: string): string {
  return fileName.replace(/(\.(preset|gesso|json|jsonc|ya?ml|txt|modelfile|settings)){1,3}$/i, '');
}

function capped(warnings: string[]): string[] {
  if (warnings.length <= MAX_WARNINGS) return warnings;
  return [...warnings.slice(0, MAX_WARNINGS), `There are ${warnings.length - MAX_WARNINGS} more like these.`];
}

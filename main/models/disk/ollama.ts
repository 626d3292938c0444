import { readFile, stat } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { z } from 'zod';
import { MAX_PRESET_BYTES, PRESET_TOO_LARGE, type OwnSettings } from '../../../contract/presets.ts';
import { Draft } from '../../settings/presets/import/draft.ts';
import { Fields } from '../../settings/presets/import/fields.ts';
import { copyParameters } from '../../settings/presets/import/modelfile.ts';
import { jsonText } from '../../store/sqlite/json.ts';
import { messageOf } from '../../support/errors.ts';
import type { Candidate, Findings } from './candidate.ts';
import type { Listing, Walk } from './walk.ts';

const manifestSchema = jsonText.pipe(
  z.object({
    layers: z
      .array(z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256[:-][0-9a-f]{64}$/) }))
      .nullable(),
  }),
);

export function isOllamaStore({ folders }: Listing): boolean {
  return folders.includes('manifests') && folders.includes('blobs');
}

/** One candidate for each tag. */
export async function inOllamaStore(store: string, walk: Walk): Promise<Findings> {
  const manifests = join(store, 'manifests');
  const tags = (await walk.files(manifests))
    .filter((location) => !location.includes('-partial', manifests.length))
    .map((location) => ({ location, name: nameOf(relative(manifests, location)) }));

  const findings: Findings = { candidates: [], leftOut: [] };
  for (const { location, name } of tags) {
    const { data } = manifestSchema.safeParse(await readSmall(location).catch(() => ''));
    const blobsOf = (kind: string): string[] =>
      (data?.layers ?? [])
        .filter(({ mediaType }) => mediaType === `application/vnd.ollama.image.${kind}`)
        .map(({ digest }) => join(store, 'blobs', digest.replace(':', '-')));
    const [path, params, system, messages, projector] = [
      'model',
      'params',
      'system',
      'messages',
      'projector',
    ].map((kind) => blobsOf(kind).at(-1));
    const layers = { params, system, messages, projector, adapters: blobsOf('adapter') };
    if (path) findings.candidates.push({ location, path, foundIn: 'ollama', name, layers });
    else if (data)
      findings.leftOut.push(`${name} has no GGUF file: it runs in the cloud, or in Ollama alone.`);
    else findings.leftOut.push(`${location} cannot be read as a manifest of Ollama’s.`);
  }
  return findings;
}

/** `HOST/NAMESPACE/MODEL/TAG`, as Ollama shortens it. */
function nameOf(manifest: string): string {
  return manifest
    .replaceAll(sep, '/')
    .replace(/^registry\.ollama\.ai\/(library\/)?/, '')
    .replace(/\/([^/]+)$/, ':$1')
    .replace(/:latest$/, '')
    .toLowerCase();
}

/** What a tag's Modelfile set, and nothing of Ollama's defaults. A layer that cannot be read is a warning. */
export async function settingsIn({
  params,
  system,
  messages,
  adapters = [],
}: NonNullable<Candidate['layers']>): Promise<OwnSettings> {
  const draft = new Draft();
  const read = async (path: string | undefined, what: string, use: (text: string) => void): Promise<void> => {
    try {
      if (path) use(await readSmall(path));
    } catch (error) {
      draft.warnings.push(`Ollama’s ${what} could not be used. ${messageOf(error)}`);
    }
  };
  await read(params, 'parameters', (text) => {
    const fields = Fields.of('params', JSON.parse(text));
    draft.set('stop', fields.texts('stop'));
    copyParameters(draft, fields);
  });
  await read(system, 'system prompt', (text) => {
    draft.systemPrompt = text.trim();
  });
  if (adapters.length > 0) {
    const each = [...new Set(adapters)].map((path) => ({ path, scale: 1 }));
    draft.setLoad('adapters', each, 'ADAPTER');
  }
  if (messages)
    draft.warnings.push('Ollama begins each chat with this model’s MESSAGE lines, and Gesso does not.');
  const { settings, systemPrompt, load, warnings } = draft;
  return { settings, load, warnings, ...(systemPrompt !== '' && { systemPrompt }) };
}

async function readSmall(path: string): Promise<string> {
  const status = await stat(path);
  if (!status.isFile()) throw new Error(`${path} is not an ordinary file.`);
  if (status.size > MAX_PRESET_BYTES) throw new Error(PRESET_TOO_LARGE);
  return readFile(path, 'utf8');
}

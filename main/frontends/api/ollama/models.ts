import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { z } from 'zod';
import type { Model } from '../../../../contract/models.ts';
import { readHeader, type GgufHeader } from '../../../gguf/header.ts';
import { VERSION } from '../../../support/installation.ts';
import { resolveFor } from '../core/ask.ts';
import type { Exchange } from '../core/exchange.ts';
import { modifiedAt, type ServedModel } from '../core/served-models.ts';
import { label, name as nameField } from '../http/fields.ts';

const TEMPLATE_KEY = 'tokenizer.chat_template';
const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

/** Clients refuse a server whose `version` is too low for what they send, so it is the protocol's, and not ours. */
export const OLLAMA_VERSION = { version: '0.13.0', gesso: VERSION };

export function tags({ models }: Exchange): object {
  return { models: models.list().map(entryOf) };
}

export function running({ models, services }: Exchange): object {
  const served = models.list();
  return {
    models: services.engine.residency.value.models.flatMap(({ name, placement, memory, unloadsAt }) => {
      const model = served.find(({ id }) => id === name);
      if (!model || !placement) return [];
      const held = {
        size: memory.ram + memory.vram,
        size_vram: memory.vram,
        context_length: placement.contextLength,
      };
      return [
        { ...entryOf(model), ...held, expires_at: new Date(unloadsAt ?? Date.UTC(9999, 0)).toISOString() },
      ];
    }),
  };
}

const showRequest = z.object({ model: nameField.optional(), name: nameField.optional(), verbose: label });

export async function show(exchange: Exchange): Promise<Response> {
  const body = await exchange.read(showRequest);
  const model = exchange.models.find(body.model ?? body.name);
  const { local } = model;
  const metadata = local ? await metadataOf(local) : new Map<string, string>();
  const { [TEMPLATE_KEY]: template = '', ...facts } = Object.fromEntries<string | number>(metadata);
  return Response.json({
    license: facts['general.license'] ?? '',
    modelfile: '',
    parameters: local ? contextParameter(exchange, model.name) : '',
    template,
    details: detailsOf(model),
    model_info: { ...facts, 'general.parameter_count': local?.parameters },
    capabilities: capabilitiesOf(model, facts, String(template)),
    modified_at: modifiedAt(model).toISOString(),
    ...exchange.warnings,
  });
}

/** `model_info` has the trained context. Clients look here for the one in force, where that is known. */
function contextParameter(exchange: Exchange, name: string): string {
  const loaded = exchange.services.engine.residency.value.models.find((model) => model.name === name);
  const length = resolveFor(exchange, name).model.options.contextLength ?? loaded?.placement?.contextLength;
  return length === undefined ? '' : `num_ctx ${length}`;
}

function entryOf(model: ServedModel): object {
  const { id, name, local } = model;
  const modified = modifiedAt(model).toISOString();
  return {
    name: id,
    model: id,
    modified_at: modified,
    size: local?.bytes ?? 0,
    // Clients use the digest only to tell models apart, so the weights are not hashed.
    digest: createHash('sha256').update(`${name} ${modified}`).digest('hex'),
    details: detailsOf(model),
  };
}

function detailsOf({ local }: ServedModel): object {
  return {
    parent_model: '',
    format: local ? 'gguf' : '',
    family: local?.architecture ?? '',
    families: local ? [local.architecture] : [],
    parameter_size: local ? COMPACT.format(local.parameters) : '',
    quantization_level: local?.quantization ?? '',
  };
}

async function metadataOf({ path }: Model): Promise<GgufHeader['metadata']> {
  const file = await open(path);
  try {
    return (await readHeader(file, (await file.stat()).size)).metadata;
  } finally {
    await file.close();
  }
}

/** A template that knows no tools gets the generic format, so every model that writes can call them. */
function capabilitiesOf(
  { local, vision }: ServedModel,
  facts: Record<string, unknown>,
  template: string,
): string[] {
  if (!local) return ['completion', 'tools', ...(vision ? ['vision'] : [])];
  if (facts[`${local.architecture}.pooling_type`]) return ['embedding'];
  const writes = local.family !== 'masked-lm';
  const has = {
    completion: writes,
    tools: writes,
    vision,
    thinking: /<think>|enable_thinking|reasoning_effort/.test(template),
    insert: 'tokenizer.ggml.fim_pre_token_id' in facts || ['masked', 'uniform'].includes(local.family),
  };
  return Object.entries(has).flatMap(([name, present]) => (present ? [name] : []));
}

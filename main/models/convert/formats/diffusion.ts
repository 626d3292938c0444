import { z } from 'zod';
import { FAMILY_KEY } from '../../../gguf/family.ts';
import { FILES, validate } from './files.ts';
import { type Metadata, typed } from './gguf-writer.ts';

/** What a diffusion model has beyond the autoregressive layout that it was trained from. */
export interface Diffusion {
  /** A model with none attends to the whole canvas. */
  blockLength?: number;
  /** Whether a position is predicted by the row before it. */
  shiftsLogits: boolean;
  /** What its authors call the mask token, for a checkpoint that does not say. */
  mask: string;
}

const length = z.uint32().positive().nullish();
const fields = z.object({ block_size: length, bd_size: length });

/** dLLM trains one class in two ways, and only the model's name tells which. */
function dllm({ block_size }: z.output<typeof fields>, name: string): Diffusion {
  const common = { shiftsLogits: false, mask: '<|mask|>' };
  const [blockwise, whole] = [/bd3lm/i.test(name), /mdlm/i.test(name)];
  if (blockwise !== whole) return blockwise ? { ...common, blockLength: block_size ?? 32 } : common;
  throw new Error(
    `${FILES.config} does not say how this diffusion model was trained. Put "bd3lm" (block by block) ` +
      'or "mdlm" (the whole canvas) in the name of its folder.',
  );
}

/** Null for an autoregressive class. */
export function parseDiffusion(className: string, json: unknown, name: string): Diffusion | null {
  const config = (): z.output<typeof fields> => validate(FILES.config, fields, json);
  switch (className) {
    case 'A2DQwen2LMHeadModel':
    case 'A2DQwen3LMHeadModel':
      return dllm(config(), name);
    case 'SDARForCausalLM': {
      // Its variants with longer blocks are named like SDAR-4B-Chat-b16.
      const named = Number(/-b([1-9]\d{0,3})\b/i.exec(name)?.[1] ?? 4);
      return { blockLength: config().block_size ?? named, shiftsLogits: false, mask: '<|MASK|>' };
    }
    case 'Fast_dLLM_QwenForCausalLM':
      return { blockLength: config().bd_size ?? 32, shiftsLogits: true, mask: '|<MASK>|' };
    default:
      return null;
  }
}

export function diffusionMetadata({ blockLength, shiftsLogits }: Diffusion): Metadata {
  return {
    [FAMILY_KEY]: typed.string(blockLength === undefined ? 'masked' : 'block'),
    'gesso.diffusion.block_length': typed.uint32(blockLength),
    'diffusion.shift_logits': typed.boolean(shiftsLogits),
  };
}

import { formatBytes } from '../../contract/format.ts';
import { CutShortError, HeaderError, readHeaderSync, type GgufHeader } from './header.ts';
import { tensorBytes } from './tensor-types.ts';

/** Throws unless every tensor lies within a file of `bytes`. */
export function checkExtents({ tensors, dataOffset }: GgufHeader, bytes: number): void {
  let end = 0;
  for (const { name, type, elements, offset } of tensors) {
    const length = tensorBytes(type, elements);
    if (length === null) {
      throw new HeaderError(
        `stores ${name} in a format that Gesso cannot read (type ${type}). Choose another quantisation.`,
      );
    }
    end = Math.max(end, dataOffset + offset + length);
  }
  if (end > bytes) {
    throw new CutShortError(
      `is cut short: the last ${formatBytes(end - bytes)} of ${formatBytes(end)} are missing. Download it again.`,
    );
  }
}

/** Whether a file of this size ends before its own header says that it does. */
export function isCutShort(path: string, bytes: number): boolean {
  try {
    checkExtents(readHeaderSync(path), bytes);
    return false;
  } catch (error) {
    return error instanceof CutShortError;
  }
}

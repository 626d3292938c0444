/** How many of the last bytes begin a UTF-8 character that more bytes must complete. */
export function unfinishedLength(bytes: Uint8Array): number {
  for (let length = 1; length <= Math.min(3, bytes.length); length++) {
    const leadingOnes = Math.clz32(~((bytes[bytes.length - length] ?? 0) << 24));
    if (leadingOnes !== 1) return leadingOnes > length && leadingOnes <= 4 ? length : 0;
  }
  return 0;
}

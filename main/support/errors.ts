/** The words of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether a system call failed with this code, such as ENOENT. */
export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && 'code' in error && error.code === code;
}

/** fetch says only that it failed, and keeps the reason inside. */
export function causeOf(error: unknown): { code: string; message: string } {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (!(error instanceof Error)) return { code: '', message: String(error) };
  if (error.cause instanceof Error) return causeOf(error.cause);
  return { code: 'code' in error ? String(error.code) : '', message: error.message };
}

// The kinds of network failure, by the code that `causeOf` gives.
export const UNTRUSTED = /CERT|UNABLE_TO_VERIFY/;
export const SILENT = /UND_ERR_(HEADERS|BODY)_TIMEOUT/;
export const BROKEN = /ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH/;

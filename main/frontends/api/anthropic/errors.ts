import type { ApiError, ErrorCode } from '../http/errors.ts';

const TYPES: Record<ErrorCode, string> = {
  invalid_request: 'invalid_request_error',
  context_length_exceeded: 'invalid_request_error',
  invalid_api_key: 'authentication_error',
  host_not_allowed: 'permission_error',
  origin_not_allowed: 'permission_error',
  not_found: 'not_found_error',
  model_not_found: 'not_found_error',
  request_too_large: 'request_too_large',
  server_error: 'api_error',
  overloaded: 'overloaded_error',
};

export function anthropicStatus({ code, status }: ApiError): number {
  return code === 'overloaded' ? 529 : status;
}

export function anthropicError({ code, message }: ApiError, requestId: string): object {
  // The protocol has no code for this, so its clients look for these words before they shorten a conversation.
  const words = code === 'context_length_exceeded' ? `prompt is too long: ${message}` : message;
  return { type: 'error', error: { type: TYPES[code], message: words }, request_id: requestId };
}

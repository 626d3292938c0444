import type { ApiError } from '../http/errors.ts';

export function openAiError({ status, code, message, param }: ApiError): object {
  return { error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param, code } };
}

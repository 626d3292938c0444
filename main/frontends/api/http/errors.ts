import { RequestError } from '../../../inference/request-error.ts';
import { messageOf } from '../../../support/errors.ts';

const STATUS = {
  invalid_request: 400,
  context_length_exceeded: 400,
  invalid_api_key: 401,
  host_not_allowed: 403,
  origin_not_allowed: 403,
  not_found: 404,
  model_not_found: 404,
  request_too_large: 413,
  server_error: 500,
  overloaded: 503,
} as const;

export type ErrorCode = keyof typeof STATUS;

const ENGINE_CODES = {
  invalid: 'invalid_request',
  'context-overflow': 'context_length_exceeded',
  busy: 'overloaded',
} as const;

const MOST_CHARACTERS = 2500;

/** An error or a warning may quote any part of a request. What to do about it comes last, so the middle is cut. */
export function shortened(message: string): string {
  if (message.length <= MOST_CHARACTERS) return message;
  return `${message.slice(0, MOST_CHARACTERS / 5)}…${message.slice(-MOST_CHARACTERS / 5)}`.toWellFormed();
}

/** Why a request failed, before any protocol has given it a shape. */
export class ApiError extends Error {
  readonly code: ErrorCode;
  /** The field at fault. */
  readonly param: string | null;

  constructor(code: ErrorCode, message: string, param: string | null = null) {
    super(shortened(message));
    this.code = code;
    this.param = param && shortened(param);
  }

  get status(): number {
    return STATUS[this.code];
  }
}

/** `problem` ends a sentence that begins with the field's name. */
export function invalid(field: string, problem: string): ApiError {
  return new ApiError('invalid_request', `${field} ${problem}.`, field);
}

/** Runs `check`, and blames the field for whatever it throws. */
export function refusing<T>(field: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw new ApiError('invalid_request', messageOf(error), field);
  }
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const code = error instanceof RequestError ? ENGINE_CODES[error.code] : 'server_error';
  return new ApiError(code, messageOf(error));
}

export function openAiError({ status, code, message, param }: ApiError): object {
  return { error: { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param, code } };
}

export function ollamaError({ message }: ApiError): object {
  return { error: message };
}

const ANTHROPIC_TYPES: Record<ErrorCode, string> = {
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
  return { type: 'error', error: { type: ANTHROPIC_TYPES[code], message: words }, request_id: requestId };
}

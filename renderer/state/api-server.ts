import type { ApiSettings } from '../../contract/api.ts';
import { api } from '../connection/connection.ts';
import { watching } from './watching.ts';
import { attempt } from '../components/toasts.ts';

export const useApiStatus = watching((client, options) => client.api.status(undefined, options));
export const useApiRequests = watching((client, options) => client.api.requests(undefined, options));

export function changeApi(changes: Partial<ApiSettings>): void {
  attempt(() => api().api.update(changes));
}

export function maskKey(key: string): string {
  return `••••••••${key.slice(-4)}`;
}

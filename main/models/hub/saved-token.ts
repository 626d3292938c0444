import type { Database } from '../../store/sqlite/database.ts';
import { hasKey, readKey } from '../../store/keys/keys.ts';
import type { HubSettings } from './settings.ts';

/** Each hub has its own, so that a token never goes to a mirror that it was not saved for. */
export function tokenName(endpoint: string): string {
  return `hub.token ${endpoint}`;
}

/** HF_TOKEN comes first, as it does for Hugging Face's own clients. */
export async function withSavedToken(settings: HubSettings, database: Database): Promise<HubSettings> {
  const name = tokenName(settings.endpoint);
  if (settings.token !== null || !hasKey(database, name)) return settings;
  const token = await readKey(database, name, { owner: new URL(settings.endpoint).host });
  return { ...settings, token, tokenSaved: true };
}

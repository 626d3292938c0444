import type { Model } from '../../../contract/models.ts';
import { inTransaction, type Database } from '../sqlite/database.ts';
import { takenNames } from './found-models.ts';

export type ModelRecord = Omit<Model, 'problem' | 'foundIn' | 'load' | 'vision' | 'projector'>;

export type StoredModel = ModelRecord & { addedAt: number };

type Row = Omit<StoredModel, 'managed' | 'embeds'> & { managed: number; embeds: number };

/** The most recently added first. */
export function listModels(database: Database): StoredModel[] {
  return database
    .prepare<[], Row>(
      `SELECT name, path, bytes, architecture, family, parameters, quantization,
              trained_context_length AS trainedContextLength, source, managed, embeds, added_at AS addedAt
       FROM models ORDER BY added_at DESC, rowid DESC`,
    )
    .all()
    .map((row) => ({ ...row, managed: row.managed === 1, embeds: row.embeds === 1 }));
}

/** Adds a model under the name that `chooseName` picks, or updates the one at the same path. Returns its name. */
export function saveModel(
  database: Database,
  model: Omit<ModelRecord, 'name'>,
  chooseName: (taken: Set<string>) => string,
): string {
  return inTransaction(database, () => {
    const name =
      listModels(database).find(({ path }) => path === model.path)?.name ?? chooseName(takenNames(database));
    database
      .prepare(
        `INSERT INTO models (name, path, managed, source, bytes, architecture, family, parameters, quantization,
                             trained_context_length, embeds, added_at)
         VALUES (@name, @path, @managed, @source, @bytes, @architecture, @family, @parameters, @quantization,
                 @trainedContextLength, @embeds, @now)
         ON CONFLICT (name) DO UPDATE SET
           source = @source, bytes = @bytes, architecture = @architecture, family = @family, embeds = @embeds,
           parameters = @parameters, quantization = @quantization, trained_context_length = @trainedContextLength`,
      )
      .run({ ...model, name, managed: Number(model.managed), embeds: Number(model.embeds), now: Date.now() });
    return name;
  });
}

/** For a model whose file has been written afresh. */
export function renewModel(database: Database, name: string): void {
  database.prepare('UPDATE models SET added_at = ? WHERE name = ?').run(Date.now(), name);
}

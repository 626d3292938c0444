import type { SchemaDocument } from '../schema/document.ts';
import { JSON_NOTATION, type Notation } from '../schema/notation.ts';

export interface ArgumentPiece {
  json: string;
  /** What follows the arguments, once they have ended. */
  rest?: string;
}

/** Turns one call's arguments into JSON as they stream. */
export type ArgumentReader = (text: string) => ArgumentPiece;

/** How a model writes the arguments of a call. */
export interface ArgumentStyle {
  notation: Notation;
  /** A regular expression for how they begin. */
  start: string;
  reader(parameters: SchemaDocument): ArgumentReader;
}

export const JSON_ARGUMENTS: ArgumentStyle = {
  notation: JSON_NOTATION,
  start: String.raw`\{`,
  reader() {
    let depth = 0;
    let place: 'outside' | 'string' | 'escape' = 'outside';
    return (text) => {
      for (let index = 0; index < text.length; index++) {
        const character = text[index];
        if (place === 'escape') place = 'string';
        else if (character === '"') place = place === 'string' ? 'outside' : 'string';
        else if (place === 'string') place = character === '\\' ? 'escape' : 'string';
        else if (character === '{') depth++;
        else if (character === '}' && --depth === 0) {
          return { json: text.slice(0, index + 1), rest: text.slice(index + 1) };
        }
      }
      return { json: text };
    };
  },
};

/** A text as it stands inside a JSON string. */
export function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

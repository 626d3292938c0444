import { useEffect, useState } from 'react';
import { reportError } from '../components/toasts.ts';
import { subscribe, type OpenStream } from '../connection/connection.ts';

/** Makes a hook that gives a stream's latest value, or undefined until the first, while its component is on show. */
export function watching<T>(open: OpenStream<T>): () => T | undefined {
  return function useWatched() {
    const [value, setValue] = useState<T>();
    useEffect(() => subscribe(open, setValue, reportError), []);
    return value;
  };
}

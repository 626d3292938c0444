import { useEffect, useState } from 'react';

/** The time, renewed every `tickMs`. */
export function useNow(tickMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), tickMs);
    return (): void => clearInterval(timer);
  }, [tickMs]);
  return now;
}

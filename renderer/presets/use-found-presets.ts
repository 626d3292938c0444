import { useEffect, useState } from 'react';
import { api } from '../connection/connection.ts';
import { attempt } from '../components/toasts.ts';

/** How many presets LM Studio keeps on this computer. */
export function useFoundPresets(): number {
  const [count, setCount] = useState(0);
  useEffect(() => attempt(async () => setCount(await api().presets.countFound())), []);
  return count;
}

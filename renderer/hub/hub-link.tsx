import { useEffect, type ReactNode } from 'react';
import { readAccess, useHub } from '../state/hub.ts';

/** A page on the hub in use, opened in the user's browser. */
export function HubLink({ path, children }: { path: string; children: ReactNode }): ReactNode {
  const endpoint = useHub(({ access }) => access?.endpoint);
  useEffect(readAccess, []);
  return (
    <a
      href={endpoint && `${endpoint}/${path}`}
      target="_blank"
      rel="noreferrer"
      className="text-accent underline underline-offset-2"
    >
      {children}
    </a>
  );
}

import type { ReactNode } from 'react';
import { Badge } from './badge.tsx';

export const SEES_IMAGES = 'Sees images';

export function VisionBadge(): ReactNode {
  return <Badge quiet>{SEES_IMAGES}</Badge>;
}

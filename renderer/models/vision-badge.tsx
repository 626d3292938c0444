import type { ReactNode } from 'react';
import { Badge } from '../components/badge.tsx';

export const SEES_IMAGES = 'Sees images';

export function VisionBadge(): ReactNode {
  return <Badge quiet>{SEES_IMAGES}</Badge>;
}

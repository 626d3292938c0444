export interface PdfLimits {
  seconds: number;
  memoryBytes: number;
  characters: number;
  scannedPages: number;
}

export type PdfFailure = 'encrypted' | 'broken' | keyof PdfLimits;

export interface PdfPage {
  text: string;
  /** Whether some of its text could not be read. */
  incomplete: boolean;
}

/** What the PDF process prints, as JSON: the text of each page, a scan's pages as JPEG in base64, or a failure. */
export type PdfResult = { pages: PdfPage[] } | { scans: string[] } | { failure: PdfFailure };

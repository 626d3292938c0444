export interface PdfLimits {
  seconds: number;
  memoryBytes: number;
  characters: number;
}

export type PdfFailure = 'encrypted' | 'broken' | keyof PdfLimits;

export interface PdfPage {
  text: string;
  /** Whether some of its text could not be read. */
  incomplete: boolean;
}

/** What the PDF process prints, as JSON: the text of each page, or why there is none. */
export type PdfResult = { pages: PdfPage[] } | { failure: PdfFailure };

import { deflateSync } from 'node:zlib';

/** A page's content: its lines of text, one under another. */
export function written(...lines: string[]) {
  return `BT /F1 12 Tf 72 720 Td 14 TL ${lines.map((line) => `(${line}) Tj T*`).join(' ')} ET`;
}

/** A page that is one picture, as a scanner makes it. */
export const SCANNED = 'q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q';

/** A page that is one JPEG. */
export function scanOf(jpeg: Buffer, width: number, height: number) {
  const image = `BI /W ${width} /H ${height} /BPC 8 /CS /RGB /F [/AHx /DCT] ID ${jpeg.toString('hex')}> EI`;
  return `q 612 0 0 792 0 0 cm ${image} Q`;
}

const LOCK = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -44 /O <${'ab'.repeat(32)}> /U <${'cd'.repeat(32)}> >> /ID [<00> <00>]`;

/** A font that names one of Adobe's character maps, and holds neither that nor any glyph. */
export function mappedFont(ordering: string, map: string) {
  const info = `/CIDSystemInfo << /Registry (Adobe) /Ordering (${ordering}) /Supplement 0 >>`;
  const descriptor = '/FontDescriptor << /Type /FontDescriptor /FontName /Song /Flags 6 >>';
  const glyphs = `<< /Type /Font /Subtype /CIDFontType0 /BaseFont /Song ${info} ${descriptor} >>`;
  return `<< /Type /Font /Subtype /Type0 /BaseFont /Song /Encoding /${map} /DescendantFonts [${glyphs}] >>`;
}

/** A line in the `font` that is given to `pdf`. */
export function inFont(bytes: Buffer) {
  return ` BT /F2 12 Tf 72 600 Td <${bytes.toString('hex')}> Tj ET`;
}

export function pdf(pages: (string | Buffer)[], { locked = false, font = '3 0 R', annotations = '' } = {}) {
  const kids = pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ');
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Kids [${kids}] /Count ${pages.length} /MediaBox [0 0 612 792] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>',
    ...pages.flatMap((content, index) => {
      const packed = deflateSync(typeof content === 'string' ? Buffer.from(content, 'latin1') : content);
      return [
        `<< /Type /Page /Parent 2 0 R /Resources << /Font << /F1 3 0 R /F2 ${font} >> >> /Annots [${annotations}] /Contents ${5 + 2 * index} 0 R >>`,
        `<< /Length ${packed.length} /Filter /FlateDecode >>\nstream\n${packed.toString('latin1')}\nendstream`,
      ];
    }),
  ];
  let file = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, index) => {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  });
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${locked ? LOCK : ''} >>`;
  return Buffer.from(`${file}${table}${trailer}\nstartxref\n${file.length}\n%%EOF\n`, 'latin1');
}

"""PDF files whose pages are drawn line by line, in Helvetica as /F, in its bold as /B, and in a Chinese font as /C."""

from itertools import zip_longest

from tests.extract.samples import pdf_of, read_file

_CHINESE = (
    "<</Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Subtype/CIDFontType0"
    "/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
)
_DIFFERENCES = "[1/fi/fl/acute/dieresis/dotlessi/cedilla/caron/bullet/quoteright/ff/ffi]"


def line(text, y=700, x=72, size=12):
    shown = f"/F {size} Tf ({text})" if text.isascii() else f"/C {size} Tf <{text.encode('utf-16be').hex()}>"
    return f"BT {x} {y} Td {shown} Tj ET "


def lines(*texts, y=700, x=72, size=12):
    return "".join(line(text, y - 1.2 * size * number, x, size) for number, text in enumerate(texts))


def by_rows(*columns, y=700, drop=0):
    """`drop` sets each column a little lower than the last."""
    return "".join(
        line(text, y - 12 * row - drop * column, 40 + 540 // len(columns) * column, 9)
        for row, texts in enumerate(zip_longest(*columns))
        for column, text in enumerate(texts)
        if text
    )


def read_pages(*pages, info="", unicodes=None, bookmarks=(), **fields):
    """`unicodes` has what the font claims for a code. A bookmark is a title and the index of its page."""
    claims = "".join(f"1 beginbfchar <{code:02x}> <{claim:04x}> endbfchar " for code, claim in (unicodes or {}).items())
    to_unicode = "/ToUnicode 5 0 R" if claims else ""
    first_bookmark = 7 + 2 * len(pages)
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/Outlines<</First {first_bookmark} 0 R>>>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{7 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
        f"<<{info}>>",
        f"<</Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences{_DIFFERENCES}>>{to_unicode}>>",
        _stream(claims),
        _CHINESE,
    ]
    for page in pages:
        resources = "/Resources<</Font<</F 4 0 R/C 6 0 R/B<</Subtype/Type1/BaseFont/Helvetica-Bold>>>>>>"
        objects += [f"<</Type/Page/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R{resources}>>", _stream(page)]
    for title, index in bookmarks:
        objects.append(f"<</Title({title})/Dest[{7 + 2 * index} 0 R/Fit]/Next {len(objects) + 2} 0 R>>")
    return read_file(pdf_of(objects, "/Info 3 0 R"), "file.pdf", **fields)


def _stream(data):
    return f"<</Length {len(data)}>>\nstream\n{data}\nendstream"

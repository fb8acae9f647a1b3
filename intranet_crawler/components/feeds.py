"""Scrapy's CSV feed, safe to open in a spreadsheet."""

from collections.abc import Mapping
from typing import Any

from scrapy.exporters import CsvItemExporter

from intranet_crawler.output.formats import without_formulas


class SafeCsvItemExporter(CsvItemExporter):
    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        cell = super().serialize_field(field, name, value)
        if isinstance(cell, bytes):
            cell = cell.decode(self.encoding or "utf-8", "replace")
        if cell is None or isinstance(cell, int | float):
            return cell
        return without_formulas(str(cell))
